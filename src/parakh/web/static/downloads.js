// Results as files to keep.

const COLUMNS = {
  path: (result) => result.path,
  verdict: (result) => result.verdict,
  score: (result) => result.score,
  probability_fake: (result) => result.probability_fake,
  duration_s: (result) => result.duration_s,
  speech_s: (result) => result.speech_s,
  reasons: (result) => result.reasons?.join(" "),
  sync: (result) => result.sync?.verdict,
  error: (result) => result.error?.code,
  model: (result) => result.model && `${result.model.name} ${result.model.version}`,
};
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel misreads Indic names
const KEPT_MS = 60_000;

// A spreadsheet must never run a file's name as a formula.
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${(/^ *[=+\-@\t\r]/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}

export function saveCsv(results) {
  const rows = results.map((result) => Object.values(COLUMNS).map((read) => cell(read(result))));
  const lines = [Object.keys(COLUMNS), ...rows].map((row) => `${row.join(",")}\r\n`);
  save(new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" }), "parakh.csv");
}

export function saveJson(results) {
  save(new Blob([JSON.stringify(results, null, 1)], { type: "application/json" }), "parakh.json");
}
