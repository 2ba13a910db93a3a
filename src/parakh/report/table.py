"""Results as a table: their order, and the CSV that `check --csv` and the page both export.

A record is a result as JSON values. Any field but `path` may be missing.
"""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from parakh.files import as_cell
from parakh.video.result import delay_ms

Record = Mapping[str, Any]

NOT_CHECKED = "not_checked"
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads Indic names
MOST_SUSPECT_FIRST = ("fake", "inconclusive", "real", "no_speech", "error", NOT_CHECKED)


def header_line() -> str:
    """The columns' names, ending in CRLF. A file starts with BYTE_ORDER_MARK, and then this."""
    return _line(COLUMNS)


def csv_line(record: Record) -> str:
    """One row, ending in CRLF. Without a verdict, as in `{"path": ...}`, it is `not_checked`."""
    return _line(read(record) for read in COLUMNS.values())


def rank(record: Record) -> tuple[int, bool, float, str]:
    """Sorts the most suspect first: by verdict, a declaration of AI origin, score and name."""
    verdict, is_declared = _verdict(record), bool(_declared(record))
    place = MOST_SUSPECT_FIRST.index(verdict)
    if is_declared:  # even with no speech to judge
        place = min(place, MOST_SUSPECT_FIRST.index("inconclusive"))
    return place, not is_declared and verdict != "fake", -(record.get("score") or 0), record["path"]


def _line(values: Iterable[object]) -> str:
    line = io.StringIO()
    # Text is always quoted, since some spreadsheets also split at semicolons.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(as_cell, values))
    return line.getvalue().encode(errors="backslashreplace").decode()


def _field(*names: str) -> Callable[[Record], Any]:
    def read(value: Any) -> Any:
        for name in names:
            value = (value or {}).get(name)
        return value

    return read


def _verdict(record: Record) -> str:
    return record.get("verdict") or NOT_CHECKED


def _sync(record: Record) -> str | None:
    """Replaced sound and a harmless offset are both `out_of_sync`, so their reason stands here."""
    reasons = record.get("reasons") or ()
    telling = (reason for reason in ("lips_do_not_match", "sound_offset") if reason in reasons)
    return next(telling, _field("sync", "verdict")(record))


def _sound_delay_ms(record: Record) -> int | None:
    return delay_ms(record.get("sync") or {})


def _declared(record: Record) -> str:
    declarations = _field("provenance", "declarations")(record) or ()
    return " | ".join("{name}: {text}".format_map(each) for each in declarations)


COLUMNS: dict[str, Callable[[Record], object]] = {
    "path": _field("path"),
    "verdict": _verdict,
    "score": _field("score"),
    "probability_fake": _field("probability_fake"),
    "duration_s": _field("duration_s"),
    "speech_s": _field("speech_s"),
    "reasons": lambda record: " ".join(record.get("reasons") or ()),
    "sync": _sync,
    "error": _field("error", "code"),
    "model": lambda record: record.get("model") and "{name} {version}".format_map(record["model"]),
    "sha256": _field("file", "sha256"),
    "synthetic_s": _field("synthetic_s"),
    "declared": _declared,
    "credentials": _field("provenance", "credentials", "state"),
    "sound_delay_ms": _sound_delay_ms,
    "start_s": _field("excerpt", "start_s"),
    "end_s": _field("excerpt", "end_s"),
    "resembles": _field("resembles"),
}
