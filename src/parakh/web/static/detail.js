// The open recording: its progress, then its answer or why there is none.

import { copyOf, find, word } from "./dom.js";
import { drawPlayer, setRecording } from "./player.js";

const PASSING_FAULTS = ["bad_request", "busy", "cancelled", "crashed", "unreachable"];

let drawn = null; // what the panel holds, so that it is not rebuilt under the reader

function failure({ code, message }) {
  const card = copyOf("failure");
  find(".headline p", card).textContent = word(code);
  if (message !== word(code)) find(".cause", card).textContent = message;
  find(".buttons", card).hidden = !PASSING_FAULTS.includes(code);
  return card;
}

function rebuild(check, content) {
  const panel = find("#detail");
  if (check.step) panel.replaceChildren(copyOf("working"));
  // The server's templates wrote this, and escaped whatever came from the file.
  else if (check.html) panel.innerHTML = content;
  else panel.replaceChildren(failure(content));
  drawPlayer();
}

function showAnswer(panel) {
  find("h2", panel).focus({ preventScroll: true });
  const card = find(".card", panel).getBoundingClientRect();
  if (card.top < 0 || card.bottom > innerHeight) find("#case").scrollIntoView();
}

export function drawDetail(check, { takeFocus = true } = {}) {
  const panel = find("#detail");
  find("#case").hidden = !check;
  setRecording(check);
  if (!check) {
    drawn = null;
    panel.replaceChildren();
    return;
  }
  const content = check.step
    ? "working"
    : (check.html?.[document.documentElement.lang] ?? check.result.error ?? check.interruption);
  const isNew = drawn?.panel !== panel || drawn.check !== check || drawn.content !== content;
  drawn = { panel, check, content };
  find("#name").textContent = check.name;
  if (isNew) rebuild(check, content);
  if (check.step) {
    find("#step").textContent = word(check.step);
    if (check.fraction) find("progress", panel).value = check.fraction;
    else find("progress", panel).removeAttribute("value");
  }
  const sound = find(".sound:empty", panel);
  if (sound && check.sound) sound.innerHTML = check.sound;
  if (isNew && takeFocus) {
    const asked = find("[open] > summary", panel);
    if (asked) asked.focus();
    else showAnswer(panel);
  }
}
