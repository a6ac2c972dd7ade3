// The whole video as a strip, and on it what was searched, looked at and found.

import { get } from "./api.js";
import { $, clock, el } from "./dom.js";

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400];
const LABEL_PIXELS = 84;
const PLACES = 1000; // looks closer than one of these share a mark

export class Timeline {
  #duration;
  #player;
  #looked = new Set();
  #pinned = [];

  constructor(video, player) {
    this.#duration = video.duration;
    this.#player = player;
    const track = $("track");
    track.ariaValueMax = video.duration;
    track.onpointerdown = (event) => {
      track.setPointerCapture(event.pointerId);
      player.seek(this.#under(event));
    };
    track.onpointermove = (event) => {
      const position = this.#under(event);
      this.#place($("pointer"), position).textContent = clock(position);
      if (track.hasPointerCapture(event.pointerId) && !player.playing) player.seek(position);
    };
    player.addEventListener("move", () => {
      this.#place($("playhead"), player.position);
      Object.assign(track, { ariaValueNow: player.position, ariaValueText: clock(player.position) });
    });
    new ResizeObserver(() => this.#drawRuler()).observe(track);
    $("seams").append(...video.files.slice(1, 200).map((file) => this.#place(el("i"), file.offset)));
    get("atlas", { video: video.name })
      .then((grid) =>
        $("strip").append(...grid.cells.map((cell) => el("img", { src: cell.image ?? "", alt: "" }))),
      )
      .catch(() => {}) // the strip is only a backdrop, and the atlas tab gives the reason
      .finally(() => $("strip").classList.remove("shimmer"));
  }

  clear() {
    this.#looked.clear();
    for (const id of ["searched", "candidates", "looked"]) $(id).replaceChildren();
    this.pin([]);
    this.focus(null);
  }

  searched(spans) {
    $("searched").replaceChildren(...spans.map((span) => this.#place(el("i"), ...span)));
  }

  candidates(positions) {
    $("candidates").append(...positions.map((position) => this.#place(el("i"), position)));
  }

  looked(positions) {
    for (const position of positions) {
      const place = Math.round((position / this.#duration) * PLACES);
      if (!this.#looked.has(place)) $("looked").append(this.#place(el("i"), position));
      this.#looked.add(place);
    }
  }

  /** Frame the stretch that is being examined, or none. */
  focus(span) {
    $("lens").hidden = !span;
    if (span) this.#place($("lens"), ...span);
  }

  /** Numbered in the order given. Where they overlap, the first is on top. */
  pin(positions) {
    this.#pinned = positions.toSorted((a, b) => a - b);
    const pins = positions.map((position, rank) => {
      const label = `Go to ${clock(position, 1)}`;
      const pin = el("button", { title: label, ariaLabel: label, tabIndex: -1 }, `${rank + 1}`);
      pin.onclick = () => this.#player.show(position);
      return this.#place(pin, position);
    });
    $("pins").replaceChildren(...pins.reverse());
  }

  toNextPin(direction) {
    const ahead = this.#pinned.filter((position) => direction * (position - this.#player.position) > 0.002);
    if (ahead.length) this.#player.show(ahead.at(direction > 0 ? 0 : -1));
  }

  #under(event) {
    const box = $("track").getBoundingClientRect();
    return Math.min(Math.max(0, (event.clientX - box.left) / box.width), 1) * this.#duration;
  }

  #place(node, start, end = start) {
    node.style.setProperty("--at", `${(100 * start) / this.#duration}%`);
    node.style.setProperty("--length", `${(100 * (end - start)) / this.#duration}%`);
    return node;
  }

  #drawRuler() {
    const least = (this.#duration * LABEL_PIXELS) / $("track").clientWidth;
    const step = TICKS.find((tick) => tick >= least) ?? Math.ceil(least / 86400) * 86400;
    const times = Array.from({ length: (this.#duration - least / 3) / step + 1 }, (_, n) => n * step);
    $("ruler").replaceChildren(...times.map((time) => this.#place(el("span", {}, clock(time)), time)));
  }
}
