// Plays a file, or a folder's files as one timeline. What the browser cannot play is shown as frames
// from the server, and played as short converted clips.

import { address, prepare, request } from "./api.js";
import { $, clock, icon } from "./dom.js";

const CONVERTED = 12; // seconds in each clip
const NUDGE = 0.001; // at a frame's exact time, a browser may round down to the frame before

export class Player extends EventTarget {
  position = 0;
  playing = false;
  #video;
  #media = $("player");
  #file; // the one that holds `position`
  #zero = 0; // where the loaded file or clip starts on the timeline
  #unplayable = new Set();

  constructor(video) {
    super();
    this.#video = video;
    const media = this.#media;
    media.onerror = () => this.#fallBack();
    media.onloadedmetadata = () => {
      if (!media.videoWidth)
        this.#fallBack(); // the browser knows only its sound
      else if (this.#converting) this.#prepareNextClip();
      else this.seek(this.position);
    };
    media.ontimeupdate = () => this.#followMedia();
    media.onplaying = () => this.#showStill(false);
    media.onended = () => this.playing && this.#playOn();
    $("still").onerror = () => this.#note("No frame can be read here.");
    $("workspace").style.setProperty("--shape", video.files[0].width / video.files[0].height);
    $("screen").onclick = $("play").onclick = () => this.toggle();
    $("earlier").onclick = () => this.step(-1);
    $("later").onclick = () => this.step(1);
    $("enlarge").onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : $("screen").requestFullscreen();
    $("mute").onclick = () => {
      $("mute").ariaPressed = media.muted = !media.muted;
      $("mute").replaceChildren(icon(media.muted ? "mute" : "sound"));
    };
    $("duration").textContent = `/ ${clock(video.duration)}`;
    $("position").size = clock(video.duration, 2).length;
    $("position").oninput = () => $("position").setCustomValidity("");
    $("position").onblur = () => this.#moved(this.position);
    $("jump").onsubmit = (event) => (event.preventDefault(), this.#goToTyped());
  }

  fileAt(position) {
    return this.#video.files.findLast((file) => file.offset <= position + 1e-6);
  }

  seek(position) {
    position = Math.min(Math.max(0, position), this.#video.duration);
    const before = this.#file;
    const file = (this.#file = this.fileAt(position));
    this.#moved(position);
    if (this.#converting) return this.#convert();
    if (file !== before) {
      this.#showStill(false);
      this.#load(
        file.offset,
        address("media", { video: this.#video.name, file: this.#video.files.indexOf(file) }),
      );
    } else if (this.#media.readyState) {
      this.#media.currentTime = position - file.offset + NUDGE;
      if (this.playing && this.#media.ended)
        this.#playOn(); // starting it now would rewind it
      else if (this.playing) this.#start();
    }
  }

  /** Stop on a frame, so that it can be examined. */
  show(position) {
    this.#setPlaying(false);
    this.seek(position);
  }

  step(frames) {
    this.show(this.position + frames / this.#file.fps);
  }

  toggle() {
    this.#followMedia();
    this.#setPlaying(!this.playing);
    if (this.playing) this.seek(this.#atEnd(this.position) ? 0 : this.position);
    else if (this.#converting) this.#convert();
  }

  get #converting() {
    return this.#unplayable.has(this.#file);
  }

  get #fileEnd() {
    return this.#file.offset + this.#file.duration;
  }

  #atEnd(position) {
    return position >= this.#video.duration - 0.05;
  }

  #convert() {
    const start = this.position;
    $("still").src = address("frame", { video: this.#video.name, time: start.toFixed(6), size: 1920 });
    this.#showStill(
      true,
      this.playing
        ? "Converting a short clip…"
        : "This browser cannot play the format. Play converts it in short clips.",
    );
    if (!this.playing) return;
    this.#load(start, this.#clipFrom(start));
    this.#start();
  }

  #clipFrom(start) {
    const end = Math.min(start + CONVERTED, this.#fileEnd);
    return address("clip", { video: this.#video.name, start: start.toFixed(6), end: end.toFixed(6) });
  }

  #prepareNextClip() {
    const next = this.#zero + CONVERTED;
    if (next < this.#fileEnd) prepare(this.#clipFrom(next)).catch(() => {}); // playing it will report why
  }

  #fallBack() {
    if (!this.#converting) {
      this.#unplayable.add(this.#file);
      return this.#convert();
    }
    this.#setPlaying(false);
    this.#note("This part could not be converted.");
  }

  #playOn() {
    const next = Math.min(this.#converting ? this.#zero + CONVERTED : Infinity, this.#fileEnd);
    if (this.#atEnd(next)) this.#setPlaying(false);
    this.seek(next);
  }

  async #goToTyped() {
    const field = $("position");
    try {
      const frame = await request(address("frame", { video: this.#video.name, time: field.value, size: 32 }));
      this.seek(Number(frame.headers.get("Longlook-Position")));
      field.blur();
    } catch (error) {
      field.setCustomValidity(error.message);
      field.reportValidity();
    }
  }

  #load(zero, source) {
    this.#zero = zero;
    this.#media.src = source;
  }

  #start() {
    this.#media.play().catch(() => {}); // a later seek interrupted it, or `onerror` deals with it
  }

  #setPlaying(playing) {
    this.playing = playing;
    if (!playing) this.#media.pause();
    $("play").replaceChildren(icon(playing ? "pause" : "play"));
    $("play").ariaLabel = playing ? "Pause" : "Play";
  }

  #showStill(shown, note = "") {
    $("still").hidden = !shown;
    this.#note(note);
  }

  #note(text) {
    Object.assign($("screen-note"), { textContent: text, hidden: !text });
  }

  #followMedia() {
    if (this.playing && this.#media.readyState > 1) this.#moved(this.#zero + this.#media.currentTime);
  }

  #moved(position) {
    this.position = position;
    const file = this.#file;
    if (document.activeElement !== $("position")) $("position").value = clock(position, 2);
    if (this.#video.files.length > 1)
      $("file").textContent = `${file.name} at ${clock(position - file.offset)}`;
    this.dispatchEvent(new Event("move"));
  }
}
