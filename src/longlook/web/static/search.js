// Moments that match a description, with thumbnails.

import { Activity } from "./activity.js";
import { address, follow } from "./api.js";
import { $, el, empty, problem, stretch } from "./dom.js";
import { momentCard } from "./moment.js";

const TOP = 12;

export function startSearch(view) {
  const { video, timeline } = view;
  const show = (...content) => $("results").replaceChildren(...content);
  const welcome = empty(
    "search",
    "Find a moment",
    "Describe it as a caption would. The first search indexes the video, and later ones are quick.",
  );
  let running = null;

  function card(moment, rank) {
    const offset = moment.position - moment.time;
    const span = [offset + moment.start, offset + moment.end];
    const note = `${stretch(span)} · score ${moment.score.toFixed(2)}`;
    const image = address("frame", { video: video.name, time: moment.position.toFixed(6), size: 320 });
    const node = momentCard(view, { ...moment, note }, rank, {
      image,
      span,
      tags: moment.weak ? ["Weak match"] : moment.matched,
    });
    node.classList.toggle("weak", moment.weak);
    return node;
  }

  async function search() {
    running?.abort();
    const { signal } = (running = new AbortController());
    const activity = new Activity(view, "Searching");
    const stop = el("button", { onclick: () => (running.abort(), show(welcome)) }, "Stop");
    show(el("div.turn", {}, activity.steps, activity.status, el("div.row", {}, stop)));
    try {
      const asked = { video: video.name, query: $("query").value, top: TOP };
      const moments = await follow("find", asked, (event) => activity.show(event), signal);
      const found = moments.length
        ? el("ol.moments", {}, moments.map(card))
        : empty("search", "Nothing matches", "Try other words.");
      show(...activity.cautions, found);
      timeline.clear();
      timeline.candidates(moments.map((moment) => moment.position));
      timeline.pin(moments.map((moment) => moment.position));
    } catch (error) {
      if (!signal.aborted) show(problem(error, search));
    }
  }

  $("finder").onsubmit = (event) => (event.preventDefault(), search());
  show(welcome);
}
