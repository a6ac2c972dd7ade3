// The dialog that exports a clip.

import { address, prepare } from "./api.js";
import { $, clock, el, problem, waiting } from "./dom.js";

const AROUND = 5; // seconds on each side, unless the moment says how long it lasts
const PADDING = 2;
const REACH = 60;

export function openClip({ video, player }, position, span) {
  const [dialog, form, file] = [$("clip"), $("clip").querySelector("form"), player.fileAt(position)];
  const [start, end] = span ? [span[0] - PADDING, span[1] + PADDING] : [position - AROUND, position + AROUND];
  // Rounded inwards, since a clip cannot reach into the next file.
  form.start.value = clock(Math.ceil(10 * Math.max(start, position - REACH, file.offset)) / 10, 1);
  form.end.value = clock(
    Math.floor(10 * Math.min(end, position + REACH, file.offset + file.duration)) / 10,
    1,
  );

  const closed = new AbortController();
  dialog.onclose = () => closed.abort();
  $("clip-close").onclick = () => dialog.close();
  $("clip-state").replaceChildren();
  form.onsubmit = async (event) => {
    event.preventDefault();
    $("clip-state").replaceChildren(waiting("Cutting"));
    $("clip-save").disabled = true;
    try {
      const href = address("clip", { video: video.name, start: form.start.value, end: form.end.value });
      await prepare(href, closed.signal);
      el("a", { href, download: "" }).click();
      dialog.close();
    } catch (error) {
      if (!closed.signal.aborted) $("clip-state").replaceChildren(problem(error));
    } finally {
      $("clip-save").disabled = false;
    }
  };
  dialog.showModal();
}
