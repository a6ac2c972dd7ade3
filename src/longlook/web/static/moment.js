// A cited or found moment: its picture, its time, and the words that go with it.

import { openClip } from "./clip.js";
import { $, clock, el, icon } from "./dom.js";

const SOURCES = { picture: "Picture", speech: "Speech", screen: "On screen" };

export function momentCard(view, moment, rank, { image, tags, span }) {
  const { video, player } = view;
  const when = clock(moment.position, 1);
  const inFile =
    video.files.length > 1 && `${player.fileAt(moment.position).name} at ${clock(moment.time, 1)}`;
  const place = [inFile, moment.clock?.slice(0, 19).replace("T", " ")].filter(Boolean).join(" · ");
  function go() {
    player.show(moment.position);
    $("screen").scrollIntoView({ block: "nearest" }); // in a narrow window it may be out of sight
  }
  return el(
    "li.moment",
    {},
    el(
      "button.go",
      { onclick: go, title: `Go to ${when}` },
      el(
        "span.shot",
        {},
        el("img", { src: image, alt: "", loading: "lazy" }),
        el("span.rank", {}, `${rank + 1}`),
      ),
      el(
        "span.about",
        {},
        el(
          "span.row",
          {},
          el("time", {}, when),
          tags.map((tag) => el("span.tag", {}, SOURCES[tag] ?? tag)),
        ),
        moment.quote && el("q", { dir: "auto" }, moment.quote),
        moment.note && el("span.muted", { dir: "auto" }, moment.note),
        place && el("span.muted", {}, place),
      ),
    ),
    el(
      "button.quiet",
      {
        onclick: () => openClip(view, moment.position, span),
        title: "Export a clip",
        ariaLabel: `Export a clip of ${when}`,
      },
      icon("cut"),
    ),
  );
}
