// Recording from the microphone.

import { clock, find, onAction, warn, whileBusy } from "./dom.js";
import { Refusal } from "./requests.js";

// A browser's clean-up rebuilds the voice, and would hide or mimic the signs of synthesis.
const UNPROCESSED = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };
const BITS_PER_S = 128_000;
const LONGEST_S = 600;

let recorder = null;
let isWanted = false;

function showPanel(isRecording) {
  find("#choosing").hidden = find(".samples").hidden = isRecording;
  find("#recording").hidden = !isRecording;
  find(`[data-action="${isRecording ? "finish" : "record"}"]`).focus();
}

// Shows the time and the level until the function that it returns is called.
function monitor(stream) {
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  const samples = new Float32Array(analyser.fftSize);
  const started_ms = performance.now();
  context.createMediaStreamSource(stream).connect(analyser);
  const timer = setInterval(() => {
    const elapsed_s = (performance.now() - started_ms) / 1000;
    analyser.getFloatTimeDomainData(samples);
    find("#level").value = Math.sqrt(Math.max(...samples));
    find("#elapsed").textContent = clock(elapsed_s);
    if (elapsed_s > LONGEST_S) recorder.stop();
  }, 100);
  return () => {
    clearInterval(timer);
    context.close();
  };
}

async function record(deliver) {
  if (!window.isSecureContext) throw new Refusal("insecure");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch(() => {
    throw new Refusal("microphone");
  });
  const parts = [];
  const stopMonitor = monitor(stream);
  isWanted = true;
  recorder = new MediaRecorder(stream, { audioBitsPerSecond: BITS_PER_S });
  recorder.ondataavailable = ({ data }) => parts.push(data);
  recorder.onerror = () => warn("microphone");
  recorder.onstop = () => {
    recorder = null;
    stopMonitor();
    for (const track of stream.getTracks()) track.stop();
    showPanel(false);
    const suffix = parts[0]?.type.match(/\/(\w+)/)?.[1] ?? "webm";
    const time = new Date().toTimeString().slice(0, 8).replaceAll(":", "");
    if (isWanted) deliver(new File(parts, `microphone-${time}.${suffix}`));
  };
  recorder.start();
  find("#elapsed").textContent = clock(0);
  showPanel(true);
}

export function drawRecorder() {
  if (recorder) showPanel(true);
}

export function onRecorded(deliver) {
  onAction("record", (button) => whileBusy(button, () => record(deliver)));
  onAction("finish", () => recorder?.stop());
  onAction("discard", () => {
    isWanted = false;
    recorder?.stop();
  });
}
