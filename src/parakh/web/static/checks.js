// The recordings of this visit, and the order in which they go to the server.

import { find } from "./dom.js";
import { Refusal, streamCheck } from "./requests.js";

const AT_ONCE = 2;

export const checks = [];
// Sends "change", with the check that changed as its detail.
export const changes = new EventTarget();

export class Check {
  step = "waiting"; // then "uploading", "checking", and null when there is an answer
  fraction = null;
  result = null;
  html = null; // the answer in detail, by language
  sound = null; // its waveform and spectrogram
  needsCopy = false; // to be played
  interruption = null; // why the last request got no answer
  #run = null;
  #runsInDetail = false;

  constructor(file, { name = file.name, microphone = false } = {}) {
    Object.assign(this, { file, name, microphone });
  }

  get running() {
    return this.#run !== null;
  }

  get failed() {
    return this.result?.verdict === "error";
  }

  // A queue asks for verdicts alone; the detail is asked for when a recording is opened.
  async start(detail, explain = false) {
    if (this.running && this.#runsInDetail && this.step) return;
    this.#runsInDetail = detail;
    this.#run?.abort();
    const run = (this.#run = new AbortController());
    this.#update({ step: "uploading", fraction: null, result: this.failed ? null : this.result });
    try {
      if (this.file.size > Number(find("main").dataset.limitBytes)) throw new Refusal("too_large");
      const fields = { detail, explain, microphone: this.microphone };
      await streamCheck(this.file, fields, run.signal, (event) => this.#hear(event));
      if (this.step) throw new Refusal("unreachable");
    } catch (error) {
      if (run === this.#run && this.step) this.#fail(error);
    }
    if (run === this.#run) this.#run = null;
    advance();
  }

  cancel() {
    const run = this.#run;
    this.#run = null;
    run?.abort();
    if (this.step) this.#fail(new Refusal("cancelled"));
  }

  #hear(event) {
    if ("uploaded" in event) this.#update({ step: "uploading", fraction: event.uploaded });
    if ("waiting" in event) this.#update({ step: "waiting", fraction: null });
    if ("progress" in event) this.#update({ step: "checking", fraction: event.progress });
    if ("sound" in event) this.#update({ sound: event.sound });
    if ("result" in event) {
      const result = { ...event.result, path: this.name };
      this.#update({ step: null, result, html: event.html, needsCopy: event.needs_copy });
    }
  }

  #fail({ code, message }) {
    const error = { code, message };
    // A verdict already given stays in the queue, though its detail could not be had.
    const result = this.result ?? { path: this.name, verdict: "error", error };
    this.#update({ step: null, result, interruption: error });
  }

  #update(fields) {
    Object.assign(this, fields);
    changes.dispatchEvent(new CustomEvent("change", { detail: this }));
  }
}

export function advance() {
  const free = AT_ONCE - checks.filter((check) => check.running).length;
  const waiting = checks.filter((check) => check.step && !check.running);
  for (const check of waiting.slice(0, Math.max(free, 0))) check.start(false);
}
