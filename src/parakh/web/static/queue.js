// The list of recordings, most suspect first.

import { checks } from "./checks.js";
import { copyOf, find, word } from "./dom.js";

const RANKS = ["fake", "inconclusive", "real", "no_speech", "error", undefined];
const lipsDiffer = (result) => result?.reasons?.includes("lips_do_not_match");
// Lips that do not match call for a review, whatever the voice sounds like.
const rank = ({ result }) =>
  RANKS.indexOf(result?.verdict === "real" && lipsDiffer(result) ? "inconclusive" : result?.verdict);
const names = new Intl.Collator(undefined, { numeric: true });
const ORDERS = {
  suspicion: (a, b) => rank(a) - rank(b) || (b.result?.score ?? 0) - (a.result?.score ?? 0),
  name: (a, b) => names.compare(a.name, b.name),
};

const rows = new WeakMap();

export const ordered = () => [...checks].sort(ORDERS[find("#order").value]);

export const checkOf = (button) => checks.find((check) => rows.get(check) === button.parentElement);

export function drawRow(check) {
  if (!rows.has(check)) rows.set(check, copyOf("row"));
  const row = rows.get(check);
  const { result, step, fraction } = check;
  const percent = fraction ? ` ${Math.floor(100 * fraction)}%` : "";
  const score = result?.score;
  find("bdi", row).textContent = check.name;
  find(".score", row).textContent =
    typeof score === "number" ? (score < 0 ? "−" : "+") + Math.abs(score).toFixed(1) : "";
  find(".state", row).replaceChildren(
    result ? copyOf(`badge-${result.verdict}`) : word(step) + percent,
  );
  const remark = lipsDiffer(result) ? "lips_differ" : result?.error?.code;
  find(".remark", row).textContent = remark ? word(remark) : "";
}

export function drawQueue(opened) {
  const list = find("#rows");
  const focused = document.activeElement;
  find("#queue").hidden = checks.length < 2;
  find("#tally").textContent = `${checks.filter((check) => check.result).length} / ${checks.length}`;
  let place = list.firstElementChild;
  for (const check of ordered()) {
    const row = rows.get(check);
    row.firstElementChild.setAttribute("aria-current", check === opened);
    if (row === place) place = place.nextElementSibling;
    else list.insertBefore(row, place);
  }
  // Moving a row takes the keyboard's place with it.
  if (list.contains(focused)) focused.focus({ preventScroll: true });
}
