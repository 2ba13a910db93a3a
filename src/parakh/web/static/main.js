// Joins the parts of the page.

import { Check, advance, changes, checks } from "./checks.js";
import { drawDetail } from "./detail.js";
import { find, on, onAction, warn, whileBusy, word } from "./dom.js";
import { save, saveCsv, saveJson } from "./downloads.js";
import { onFiles } from "./intake.js";
import { onLanguageChanged } from "./language.js";
import { checkOf, drawQueue, drawRow, ordered } from "./queue.js";
import { drawRecorder, onRecorded } from "./recorder.js";
import { fetchBlob } from "./requests.js";

let opened = null;

function draw(options) {
  find("main").classList.toggle("in-use", checks.length > 0);
  drawQueue(opened);
  drawDetail(opened, options);
}

function open(check) {
  opened = check;
  if (check && !check.html && !check.failed) check.start(true);
  draw();
}

function add(recordings) {
  if (!recordings.length) return;
  const added = recordings.map(({ file, ...options }) => new Check(file, options));
  warn(null);
  find("#announcement").textContent = "";
  for (const check of added) {
    checks.push(check);
    drawRow(check);
  }
  open(added.length === 1 ? added[0] : null);
  advance();
}

const results = () => ordered().flatMap((check) => check.result ?? []);

changes.addEventListener("change", ({ detail: check }) => {
  if (!checks.includes(check)) return;
  drawRow(check);
  if (check === opened) drawDetail(check);
  if (check.step) return;
  drawQueue(opened);
  if (!opened && checks.every((each) => each.result)) {
    find("#announcement").textContent = word("finished");
  }
});

onFiles(add);
onRecorded((file) => add([{ file, microphone: true }]));
onLanguageChanged(() => {
  checks.forEach(drawRow);
  draw({ takeFocus: false });
  drawRecorder();
});
on("change", "#order", () => drawQueue(opened));
onAction("open", (button) => open(checkOf(button)));
onAction("cancel", () => opened.cancel());
onAction("retry", () => opened.start(true));
onAction("explain", () => opened.start(true, true));
onAction("csv", () => saveCsv(results()));
onAction("json", () => saveJson(results()));
onAction("clear", () => {
  for (const check of checks.splice(0)) check.cancel();
  find("#rows").replaceChildren();
  open(null);
  find('[data-action="choose"]').focus();
});
onAction("report", (button) =>
  whileBusy(button, async () => {
    const { file, microphone } = opened;
    const fields = { microphone, language: document.documentElement.lang };
    save(await fetchBlob("api/v1/report", file, fields), `${file.name}.report.html`);
  }),
);
