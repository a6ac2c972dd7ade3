// The conversation: questions, their live steps, answers and follow-ups.

import { Activity } from "./activity.js";
import { answerCard, markAnswer } from "./answer.js";
import { follow, get, post } from "./api.js";
import { $, count, el, empty, problem } from "./dom.js";

const REMEMBERED = 20;

export class Conversation {
  #view;
  #earlier = []; // the runs that a follow-up may refer to
  #running = null;
  #ticket = null;

  constructor(view, strategies) {
    this.#view = view;
    $("strategy").append(...strategies.map((name) => new Option(name)));
    $("composer").onsubmit = (event) => {
      event.preventDefault();
      const question = $("question").value.trim();
      if (this.#running || !question) return;
      const options = $("options").hidden
        ? []
        : $("options")
            .value.split("\n")
            .filter((line) => line.trim());
      $("question").value = $("options").value = "";
      this.#showOptions(false);
      this.#ask(question, options);
    };
    $("question").onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      $("composer").requestSubmit();
    };
    $("show-options").onclick = () => {
      this.#showOptions($("options").hidden);
      $("options").focus();
    };
    $("stop").onclick = () => this.stop();
    $("hurry").onclick = () => {
      $("hurry").disabled = true;
      post(`hurry/${this.#ticket}`).catch(() => {}); // the question's own stream reports a lost server
    };
    $("restart").onclick = () => this.#restart();
    addEventListener("beforeunload", (event) => this.#running && event.preventDefault());
    this.#restart();
  }

  /** Returns whether a question was running. */
  stop() {
    this.#running?.abort();
    return Boolean(this.#running);
  }

  async #restart() {
    this.#earlier = [];
    this.#view.timeline.clear();
    const welcome = empty(
      "ask",
      "Ask about this video",
      "Watch the search move over the timeline, then check the frames that the answer rests on.",
    );
    $("thread").replaceChildren(welcome);
    this.#update();
    const earlier = await get("runs", { video: this.#view.video.name }).catch(() => []);
    const links = earlier
      .slice(0, 6)
      .map((run) =>
        el("li", {}, el("button", { dir: "auto", onclick: () => this.#reopen(run) }, run.question)),
      );
    if (links.length) welcome.append(el("h3", {}, "Asked before"), el("ul.earlier", {}, links));
  }

  async #reopen({ run, question }) {
    const turn = this.#addTurn(question, []);
    try {
      this.#present(turn, await get(`runs/${run}`, { video: this.#view.video.name }));
    } catch (error) {
      turn.append(problem(error));
    }
    this.#update();
  }

  async #ask(question, options) {
    const { video, timeline } = this.#view;
    const activity = new Activity(this.#view, "Getting the model ready");
    const turn = this.#addTurn(question, options, activity.steps, activity.status);
    const { signal } = (this.#running = new AbortController());
    timeline.clear();
    this.#update();
    const listener = (event) => {
      if (event.kind !== "ticket") return this.#keepingUp(() => activity.show(event));
      this.#ticket = event.ticket;
      this.#update();
    };
    try {
      const asked = {
        video: video.name,
        question,
        options,
        strategy: $("strategy").value,
        earlier: this.#earlier.slice(-REMEMBERED),
      };
      const answer = await follow("ask", asked, listener, signal);
      const steps = activity.steps.childElementCount;
      if (steps) turn.append(el("details", {}, el("summary", {}, count(steps, "step")), activity.steps));
      turn.append(...activity.cautions);
      this.#present(turn, answer);
    } catch (error) {
      const again = () => this.#running || (turn.remove(), this.#ask(question, options));
      this.#keepingUp(() =>
        turn.append(
          signal.aborted ? el("p.stopped", {}, "Stopped. What was indexed is kept.") : problem(error, again),
        ),
      );
    } finally {
      activity.status.remove();
      timeline.focus(null);
      this.#running = this.#ticket = null;
      this.#update();
    }
  }

  #addTurn(question, options, ...content) {
    const asked = el(
      "div.asked",
      { dir: "auto" },
      question,
      options.length > 0 &&
        el(
          "ol",
          { type: "A" },
          options.map((option) => el("li", {}, option)),
        ),
    );
    const turn = el("article.turn", {}, asked, content);
    $("thread").querySelector(".empty")?.remove();
    $("thread").append(turn);
    turn.scrollIntoView({ block: "nearest" });
    return turn;
  }

  #present(turn, answer) {
    const { player } = this.#view;
    this.#earlier.push(answer.run);
    turn.append(answerCard(this.#view, answer));
    markAnswer(this.#view, answer);
    if (answer.evidence.length && !player.playing && !$("ask").hidden)
      player.show(answer.evidence[0].position);
    $("thread").scrollTop = turn.offsetTop - 16;
  }

  /** Follows new steps down the thread, unless the user has scrolled up to read. */
  #keepingUp(change) {
    const thread = $("thread");
    const atEnd = thread.scrollHeight - thread.scrollTop - thread.clientHeight < 60;
    change();
    if (atEnd) thread.scrollTop = thread.scrollHeight;
  }

  #showOptions(shown) {
    $("options").hidden = !shown;
    $("show-options").ariaExpanded = shown;
  }

  #update() {
    const running = Boolean(this.#running);
    $("stop").hidden = $("hurry").hidden = !running;
    $("send").hidden = $("show-options").hidden = running;
    $("hurry").disabled = !this.#ticket;
    $("restart").hidden = running || !$("thread").querySelector(".turn");
    $("strategy").disabled = running;
    $("question").placeholder = this.#earlier.length ? "Ask a follow-up" : "What do you want to know?";
  }
}
