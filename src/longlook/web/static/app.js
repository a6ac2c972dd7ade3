// Chooses between the library and one video's workspace, and wires the tabs and the keys.

import { get } from "./api.js";
import { Conversation } from "./ask.js";
import { Atlas } from "./atlas.js";
import { openClip } from "./clip.js";
import { $, el, empty, icon, waiting } from "./dom.js";
import { showLibrary } from "./library.js";
import { Player } from "./player.js";
import { startSearch } from "./search.js";
import { switchTheme } from "./theme.js";
import { Timeline } from "./timeline.js";

const TABS = ["ask", "search", "atlas"];

function showOnly(id) {
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== id;
}

function openWorkspace(video, strategies) {
  showOnly("workspace");
  const player = new Player(video);
  const timeline = new Timeline(video, player);
  const view = { video, player, timeline };
  const conversation = new Conversation(view, strategies);
  const atlas = new Atlas(view);
  startSearch(view);
  player.seek(Number(new URLSearchParams(location.hash.slice(1)).get("t")) || 0);
  $("cut").onclick = () => openClip(view, player.position);

  function showTab(chosen) {
    for (const tab of TABS) {
      $(tab).hidden = tab !== chosen;
      Object.assign($(`${tab}-tab`), { ariaSelected: tab === chosen, tabIndex: tab === chosen ? 0 : -1 });
    }
    $("workspace").dataset.tab = chosen;
    if (chosen === "atlas") atlas.enter();
    else timeline.focus(null);
  }
  TABS.forEach((tab, place) => {
    $(`${tab}-tab`).onclick = () => showTab(tab);
    $(`${tab}-tab`).onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const next = TABS.at((place + step) % TABS.length);
      showTab(next);
      $(`${next}-tab`).focus();
    };
  });
  showTab("ask");

  listenToKeys(conversation, {
    a: () => (showTab("ask"), $("question").focus()),
    "/": () => (showTab("search"), $("query").focus()),
    g: () => (showTab("atlas"), $("atlas-tab").focus()),
    " ": () => player.toggle(),
    arrowleft: (event) => player.seek(player.position - (event.shiftKey ? 60 : 5)),
    arrowright: (event) => player.seek(player.position + (event.shiftKey ? 60 : 5)),
    home: () => player.seek(0),
    end: () => player.seek(video.duration),
    ",": () => player.step(-1),
    ".": () => player.step(1),
    "[": () => timeline.toNextPin(-1),
    "]": () => timeline.toNextPin(1),
    c: () => $("cut").click(),
    m: () => $("mute").click(),
    f: () => $("enlarge").click(),
    backspace: () => $("atlas").hidden || atlas.back(),
    "?": () => $("keys").showModal(),
  });
}

function listenToKeys(conversation, actions) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    const taken =
      event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey;
    if (taken || document.querySelector("dialog[open]")) return;
    if (key === "Escape") return conversation.stop() || target.blur();
    if (target.matches("input, textarea, select") || (key === " " && target.matches("button, summary")))
      return;
    const action = actions[key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}

async function start() {
  const url = new URL(location);
  url.searchParams.delete("token"); // it is in a cookie now, and should not be copied with the address
  history.replaceState(null, "", url);
  $("splash").append(waiting("Opening"));
  const library = await get("library");
  const name =
    url.searchParams.get("video") ??
    (library.videos.length === 1 && !library.urls ? library.videos[0] : null);
  if (name === null) return (showLibrary(library), showOnly("library"));
  $("title").textContent = name;
  document.title = `${name} · longlook`;
  $("splash").replaceChildren(waiting(name.includes("://") ? "Downloading the video" : "Opening the video"));
  const video = await get("video", { video: name });
  openWorkspace(video, library.strategies);
  $("timeline").append(...video.notices.map((text) => el("p.caution", {}, text)));
}

for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
$("theme").onclick = switchTheme;
$("show-keys").onclick = () => $("keys").showModal();
start().catch((error) => {
  const ways = el(
    "div.row",
    {},
    el("button", { onclick: () => location.reload() }, "Try again"),
    el("a.button.quiet", { href: "./" }, "All videos"),
  );
  $("splash").replaceChildren(empty("alert", "That did not open", error.message, ways));
  showOnly("splash");
});
