// Playing the open recording, whole or one passage.

import { clock, find, on, onAction, whileBusy } from "./dom.js";
import { Refusal, fetchBlob } from "./requests.js";

const KEY_STEPS_S = { ArrowLeft: -2, ArrowDown: -2, ArrowRight: 2, ArrowUp: 2 };
const SAME_LENGTH_S = 0.5;

const audio = new Audio();
let shown = null; // the check on the page
let loaded = null; // the check that `audio` holds
let passageEnd_s = Infinity;

export function setRecording(next) {
  if (next === shown) return;
  audio.pause();
  audio.currentTime = 0;
  shown = next;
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
  const { file, needsCopy, result } = wanted;
  const hasSameLength = () => Math.abs(audio.duration - result.duration_s) < SAME_LENGTH_S;
  loaded = null;
  if (needsCopy || !(await load(file)) || !hasSameLength()) {
    const copy = await fetchBlob("page/playback", file);
    if (wanted !== shown) return;
    if (!(await load(copy))) throw new Refusal("unplayable");
  }
  loaded = wanted;
}

function play(start_s, end_s = Infinity) {
  return whileBusy(find('[data-action="play"]'), async () => {
    if (loaded !== shown) await prepare(shown);
    if (loaded !== shown) return;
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
  if (loaded === shown) showPosition(audio.currentTime);
}

function seek(position_s) {
  passageEnd_s = Infinity;
  if (loaded === shown) audio.currentTime = position_s;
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
  else play(loaded === shown && audio.ended ? 0 : find("#seek").valueAsNumber);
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
