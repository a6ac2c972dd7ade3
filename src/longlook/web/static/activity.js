// A running job as people read it: a list of steps, a line on what is happening now, and the timeline.

import { address } from "./api.js";
import { clock, count, el, stretch } from "./dom.js";

const GLIMPSES = 5;

function spread(items, most) {
  const length = Math.min(items.length, most);
  return Array.from({ length }, (_, n) => items[Math.floor((n * items.length) / length)]);
}

export class Activity {
  steps = el("ol.steps");
  #now = el("span");
  #estimate = el("p.muted");
  #bar = el("progress", { hidden: true });
  #guess = el("p.guess", { hidden: true, dir: "auto" });
  status = el(
    "div.status",
    {},
    this.#guess,
    el("p.waiting", { role: "status" }, el("span.spinner"), this.#now),
    this.#bar,
    this.#estimate,
  );
  #view;
  #sent = new Set();

  constructor(view, doing) {
    this.#view = view;
    this.#now.textContent = doing;
  }

  show(event) {
    const { timeline } = this.#view;
    switch (event.kind) {
      case "queued":
        return this.#doing("Waiting for other work to finish");
      case "start":
        return this.#doing("Deciding where to look");
      case "progress":
        return event.done < event.total
          ? this.#doing(event.task, event.done / event.total)
          : this.#doing("Working");
      case "estimate":
        return (this.#estimate.textContent =
          event.seconds >= 10 ? `A full index takes about ${clock(event.seconds)}` : "");
      case "request":
        this.#estimate.textContent = "";
        return this.#doing(`Asking ${event.model}`);
      case "provisional":
        this.#guess.hidden = false;
        return this.#guess.replaceChildren(el("b", {}, "So far: "), event.text);
      case "notice":
        return this.#add("li.notice", event.text);
      case "retry":
        return this.#add("li.notice", `${event.reason} Trying again.`);
      case "step":
        timeline.focus([event.start, event.end]);
        return this.#add("li", `${event.text}, ${stretch([event.start, event.end])}`);
      case "action":
        return timeline.focus(event.span);
      case "search":
        timeline.searched(event.searched ?? []);
        timeline.candidates(event.moments.map((moment) => moment.position));
        return this.#add("li.candidate", `${count(event.moments.length, "candidate")} for “${event.query}”`);
      case "message":
        return this.#look(event.parts.filter((part) => part.frames?.length));
    }
  }

  /** What the user should still see once the steps are folded away. */
  get cautions() {
    return [...this.steps.querySelectorAll(".notice")].map((item) => el("p.caution", {}, item.textContent));
  }

  #look(pictures) {
    if (pictures.every(({ picture }) => this.#sent.has(picture))) return;
    for (const { picture } of pictures) this.#sent.add(picture);
    const positions = pictures.flatMap(({ frames }) => frames.map((frame) => frame.position));
    const { video, player, timeline } = this.#view;
    const sorted = [...new Set(positions)].sort((a, b) => a - b);
    const span = [sorted[0], sorted.at(-1)];
    timeline.looked(sorted);
    timeline.focus(span);
    const glimpses = spread(sorted, GLIMPSES).map((position) =>
      el(
        "button",
        { title: clock(position, 1), onclick: () => player.show(position) },
        el("img", {
          src: address("frame", { video: video.name, time: position.toFixed(6), size: 160 }),
          alt: clock(position, 1),
          loading: "lazy",
        }),
      ),
    );
    this.#add(
      "li.looked",
      `Looked at ${count(sorted.length, "frame")}, ${stretch(span)}`,
      el("div.glimpses", {}, glimpses),
    );
  }

  #add(selector, ...content) {
    this.steps.append(el(selector, { dir: "auto" }, ...content));
  }

  #doing(text, share) {
    this.#now.textContent = share === undefined ? text : `${text}, ${Math.floor(100 * share)}%`;
    Object.assign(this.#bar, { hidden: share === undefined, value: share ?? 0 });
  }
}
