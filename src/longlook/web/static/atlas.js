// The video as a grid that opens, cell by cell, down to single frames.

import { address, get } from "./api.js";
import { $, clock, el, problem } from "./dom.js";

export class Atlas {
  #view;
  #way = []; // the grids from the whole video down, each with the cell that was opened in it
  #loading = null;

  constructor(view) {
    this.#view = view;
    $("back").onclick = () => this.back();
    $("cells").onkeydown = (event) => this.#moveFocus(event);
  }

  enter() {
    if (this.#way.length) this.#draw();
    else this.#open({});
  }

  back(depth = this.#way.length - 1) {
    if (depth < 1) return;
    this.#loading?.abort();
    this.#way.length = depth;
    this.#draw(true);
  }

  async #open(span) {
    this.#loading?.abort();
    const { signal } = (this.#loading = new AbortController());
    const down = this.#way.length > 0;
    $("cells").ariaBusy = true;
    if (!down)
      $("cells").replaceChildren(
        el(
          "div.grid",
          {},
          Array.from({ length: 16 }, () => el("div.cell.shimmer")),
        ),
      );
    try {
      this.#way.push(await get("atlas", { video: this.#view.video.name, ...span }, signal));
      this.#draw(down);
    } catch (error) {
      if (signal.aborted) return;
      $("cells").ariaBusy = false;
      $("cells").replaceChildren(problem(error, () => this.#open(span)));
    }
  }

  #choose(level, id) {
    const cell = level.cells[id];
    level.opened = id;
    if (cell.position !== null) this.#view.player.show(cell.position);
    if (cell.expandable) return this.#open({ start: cell.start.toFixed(9), end: cell.end.toFixed(9) });
    this.#way.push(cell);
    this.#draw(true);
  }

  #draw(focus) {
    const level = this.#way.at(-1);
    $("cells").ariaBusy = false;
    $("cells").replaceChildren(
      level.cells
        ? el(
            "div.grid",
            {},
            level.cells.map((_, id) => this.#cell(level, id)),
          )
        : this.#frame(level),
    );
    $("back").disabled = this.#way.length < 2;
    $("crumbs").replaceChildren(
      ...this.#way.map((step, depth) =>
        el(
          "button.quiet",
          { onclick: () => this.back(depth + 1), ariaCurrent: step === level ? "step" : null },
          depth ? crumb(step, step === level) : "Whole video",
        ),
      ),
    );
    if ($("atlas").hidden) return;
    this.#view.timeline.focus(this.#way.length > 1 && [level.start, level.end]);
    if (focus)
      ($("cells").querySelectorAll("button")[level.opened ?? 0] ?? $("back")).focus({ preventScroll: true });
  }

  #cell(level, id) {
    const cell = level.cells[id];
    const time = clock(cell.position ?? cell.start, decimals(cell));
    return el(
      "button.cell",
      {
        onclick: () => this.#choose(level, id),
        disabled: !cell.image && !cell.expandable,
        title: cell.subtitle,
      },
      cell.image ? el("img", { src: cell.image, alt: "" }) : el("span.unreadable", {}, "Damaged"),
      el(
        "span.row",
        {},
        el("time", {}, time),
        el("span.muted", {}, cell.expandable ? length(cell) : "1 frame"),
      ),
      cell.subtitle && el("span.words", { dir: "auto" }, cell.subtitle),
    );
  }

  #frame({ position, subtitle }) {
    const src = address("frame", { video: this.#view.video.name, time: position.toFixed(6) });
    const save = el(
      "a.button",
      { href: src, download: `${clock(position, 3).replaceAll(":", "-")}.jpg` },
      "Save frame",
    );
    return el(
      "figure.frame",
      {},
      el("img", { src, alt: "One frame" }),
      el(
        "figcaption.row",
        {},
        el("time", {}, clock(position, 3)),
        el("span.muted.grow", { dir: "auto" }, subtitle),
        save,
      ),
    );
  }

  #moveFocus(event) {
    const cells = [...$("cells").querySelectorAll(".cell")];
    const columns = cells.filter((cell) => cell.offsetTop === cells[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step) return;
    event.preventDefault();
    cells[cells.indexOf(event.target) + step]?.focus();
  }
}

const decimals = ({ start, end }) => (end - start < 0.5 ? 3 : end - start < 10 ? 1 : 0);

function length({ start, end }) {
  const seconds = end - start;
  const [amount, unit] =
    seconds >= 5400 ? [seconds / 3600, "h"] : seconds >= 90 ? [seconds / 60, "min"] : [seconds, "s"];
  return `${Number(amount.toPrecision(2))} ${unit}`;
}

function crumb(step, current) {
  const edges = current ? [step.start, step.end] : [step.start];
  return step.cells ? edges.map((edge) => clock(edge, decimals(step))).join("–") : "Frame";
}
