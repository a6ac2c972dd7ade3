// An answer with its evidence, what it covered and what it cost.

import { address } from "./api.js";
import { el, icon } from "./dom.js";
import { momentCard } from "./moment.js";

const LISTED = 3;
const BRIEF = 70; // characters
const STATUSES = {
  answered: "Answer",
  not_found: "Not found",
  out_of_budget: "Cut short",
  invalid_reply: "No usable reply",
};

export function answerCard(view, answer) {
  const ofRun = (path) => address(`runs/${answer.run}/${path}`, { video: view.video.name });
  const cards = answer.evidence.map((item, rank) => {
    const note = item.note === answer.evidence[rank - 1]?.note ? "" : item.note;
    return momentCard(view, { ...item, note }, rank, {
      image: ofRun(`evidence/${rank + 1}`),
      tags: [item.source],
    });
  });
  const more = cards.slice(LISTED);
  return el(
    `div.answer.${answer.status}`,
    {},
    el("p.verdict", {}, STATUSES[answer.status]),
    el(
      answer.text.length > BRIEF ? "p.said" : "p.said.brief",
      { dir: "auto" },
      answer.choice && el("span.choice", {}, answer.choice),
      answer.text,
    ),
    answer.cut_short && el("p.caution", {}, answer.cut_short),
    cards.length > 0 && el("ol.moments", {}, cards.slice(0, LISTED)),
    more.length > 0 &&
      el("details", {}, el("summary", {}, `${more.length} more`), el("ol.moments", {}, more)),
    el(
      "dl.facts",
      {},
      facts(answer).flatMap(([name, text]) => [el("dt", {}, name), el("dd", {}, text)]),
    ),
    el(
      "div.row",
      {},
      el("a.button", { href: ofRun("report"), target: "_blank" }, icon("report"), "Report"),
      el(
        "a.button.quiet",
        { href: ofRun("report"), download: `longlook-${answer.run}.html` },
        icon("save"),
        "Save report",
      ),
    ),
  );
}

export function markAnswer({ timeline }, { coverage, evidence }) {
  timeline.focus(null);
  timeline.searched([...coverage.searched, ...coverage.heard, ...coverage.read]);
  timeline.looked(coverage.looked_at);
  timeline.pin(evidence.map((item) => item.position));
}

function facts({ seen, spent, model, small_model, strategy }) {
  return [
    ["Seen", seen],
    ["Spent", spent],
    ["Model", `${model}, strategy ${strategy}${small_model ? ". It is small, so check its frames." : ""}`],
  ];
}
