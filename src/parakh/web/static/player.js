// Playing the open recording, whole or one passage.

import { clock, find, on, onAction, whileBusy } from "./dom.js";
import { Refusal, fetchBlob } from "./requests.js";

const KEY_STEPS_S = { ArrowLeft: -2, ArrowDown: -2, ArrowRight: 2, ArrowUp: 2 };
const SAME_LENGTH_S = 0.5;

const audio = new Audio();
let file = null;
let loaded = null; // the file that `audio` holds
let passageEnd_s = Infinity;

export function setRecording(next) {
  if (next === file) return;
  audio.pause();
  audio.currentTime = 0;
  file = next;
}

function load(blob) {
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(blob);
  return new Promise((resolve) => {
    audio.onloadedmetadata = () => resolve(true);
    audio.onerror = () => resolve(false);
  });
}

// The original where the browser reads it as Parakh did; else the server's copy of it.
async function prepare(wanted) {
  const duration_s = Number(find("#player").dataset.duration);
  loaded = null;
  if (!(await load(wanted)) || !(Math.abs(audio.duration - duration_s) < SAME_LENGTH_S)) {
    const copy = await fetchBlob("page/playback", wanted);
    if (wanted !== file) return;
    if (!(await load(copy))) throw new Refusal("unplayable");
  }
  loaded = wanted;
}

function play(start_s, end_s = Infinity) {
  return whileBusy(find('[data-action="play"]'), async () => {
    if (loaded !== file) await prepare(file);
    if (loaded !== file) return;
    audio.currentTime = start_s;
    passageEnd_s = end_s;
    await audio.play().catch((error) => {
      if (error.name !== "AbortError") throw new Refusal("unplayable");
    });
  });
}

function showPosition(position_s) {
  find("#seek").value = position_s;
  find("#seek").setAttribute("aria-valuetext", clock(position_s));
  find("#position").textContent = clock(position_s);
}

export function drawPlayer() {
  if (!find("#player")) return;
  const button = find('[data-action="play"]');
  find("#player").classList.toggle("playing", !audio.paused);
  button.setAttribute("aria-label", audio.paused ? button.dataset.play : button.dataset.pause);
  if (loaded === file) showPosition(audio.currentTime);
}

function seek(position_s) {
  passageEnd_s = Infinity;
  if (loaded === file) audio.currentTime = position_s;
  showPosition(position_s);
}

function follow() {
  if (audio.currentTime >= passageEnd_s) audio.pause();
  drawPlayer();
  if (!audio.paused) requestAnimationFrame(follow);
}

const bounds = ({ dataset }) => [Number(dataset.start), Number(dataset.end)];

audio.onplay = follow;
audio.onpause = drawPlayer;
onAction("play", () => {
  if (!audio.paused) audio.pause();
  else play(loaded === file && audio.ended ? 0 : find("#seek").valueAsNumber);
});
onAction("passage", (button) => play(...bounds(button)));
on("input", "#seek", (slider) => seek(slider.valueAsNumber));
on("keydown", "#seek", (slider, event) => {
  if (!(event.key in KEY_STEPS_S)) return;
  event.preventDefault();
  seek(Math.min(Math.max(slider.valueAsNumber + KEY_STEPS_S[event.key], 0), Number(slider.max)));
});
on("click", "#seek", (slider) => {
  const position_s = slider.valueAsNumber;
  const passages = [...document.querySelectorAll(".marks rect")].map(bounds);
  const passage = passages.find(([start_s, end_s]) => start_s <= position_s && position_s < end_s);
  play(position_s, passage?.[1]);
});
