// The videos that the server was given, as cards.

import { address } from "./api.js";
import { $, count, el, empty, icon } from "./dom.js";

const SHOWN = 120;

export function showLibrary({ videos, urls, notices }) {
  function draw() {
    const found = videos.filter((name) =>
      name.toLowerCase().includes($("filter").value.trim().toLowerCase()),
    );
    const folders = found.filter((name) => name.endsWith("/")).length;
    const rest = found.length > SHOWN ? `. These are the first ${SHOWN}, and the filter finds the rest.` : "";
    $("library-count").textContent =
      count(found.length - folders, "video") + (folders ? ` and ${count(folders, "folder")}` : "") + rest;
    const nothing = videos.length
      ? empty("search", "No name matches", "Try fewer letters.")
      : empty(
          "film",
          "No videos here",
          "Add some to the folder and reload, or start “longlook serve” with another folder.",
        );
    $("cards").replaceChildren(...(found.length ? found.slice(0, SHOWN).map(card) : [nothing]));
  }
  $("filter").oninput = draw;
  $("filter").hidden = !videos.length;
  $("url").hidden = !urls;
  $("cards").before(...notices.map((text) => el("p.caution", {}, text)));
  draw();
}

function card(name) {
  const poster = el("img", { src: address("poster", { video: name }), alt: "", loading: "lazy" });
  const shot = el("span.shot.shimmer", {}, poster);
  poster.onload = () => shot.classList.remove("shimmer");
  poster.onerror = () => shot.replaceWith(el("span.shot", {}, icon("alert"), "Cannot be read"));
  const parts = name.split("/").filter(Boolean);
  return el(
    "a.card",
    { href: `?${new URLSearchParams({ video: name })}`, title: name },
    shot,
    el("b", { dir: "auto" }, parts.pop() ?? name),
    el(
      "span.muted",
      { dir: "auto" },
      [name.endsWith("/") && "The whole folder, joined", parts.join(" / ")].filter(Boolean).join(" · "),
    ),
  );
}
