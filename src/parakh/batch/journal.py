"""A file of results, one JSON object a line, that a later run resumes."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic

Record = dict[str, Any]

LINE_START = '{"path": '
SUPERSEDED_SUFFIX = ".superseded"


def to_line(record: Record) -> str:
    """ASCII, so that any file name survives any terminal or pipe."""
    return json.dumps({"path": record["path"], **record}, allow_nan=False) + "\n"


class Journal:
    """Each line's `stamp` says which state of the file it is for, and under which settings."""

    def __init__(self, file: Path, settings: str) -> None:
        self.file, self.settings = file, settings
        self.superseded_file = file.with_name(file.name + SUPERSEDED_SUFFIX)
        self.superseded = 0

    def stamp(self, path: str) -> Record | None:
        """Take it before reading the file, so that a change meanwhile makes the result stale."""
        try:
            status = os.stat(path)  # noqa: PTH116 - several times as fast
        except (OSError, ValueError):
            return None
        return {"bytes": status.st_size, "mtime_ns": status.st_mtime_ns, "settings": self.settings}

    def resume(self, paths: Collection[str], reuse: Callable[[Record], None]) -> set[str]:
        """Return those of `paths` that are done, and leave no other line for any of them.

        Failures are tried again. Results that no longer hold move to `superseded_file`.
        """
        if not self.file.is_file():
            return set()
        wanted, done = set(paths), set[str]()
        stale: set[int] = set()
        worthless: set[int] = set()
        unterminated = False
        for number, line, record in self._read():
            unterminated = not line.endswith("\n")
            if record is None:
                worthless.add(number)
            elif (path := record["path"]) not in wanted:
                continue
            elif record.get("error"):
                worthless.add(number)
            elif path in done or not record.get("stamp") or record["stamp"] != self.stamp(path):
                stale.add(number)
            else:
                done.add(path)
        if stale or worthless or unterminated:
            self._rewrite(stale, worthless)
        for _, _, record in self._read():
            if record and record["path"] in done:
                reuse(record)
        return done

    def append(self, line: str) -> None:
        with self.file.open("a", encoding="ascii", newline="") as file:
            file.write(line)

    def _read(self) -> Iterator[tuple[int, str, Record | None]]:
        with self.file.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                yield number, line, self._parse(number, line)

    def _parse(self, number: int, line: str) -> Record | None:
        """None for a blank line, or one that a killed run left half written."""
        try:
            record = json.loads(line)
        except ValueError:
            start = line[: len(LINE_START)].rstrip("\0")  # a power cut can leave zeros
            if line.isspace() or (not line.endswith("\n") and LINE_START.startswith(start)):
                return None
            record = None
        if isinstance(record, dict) and isinstance(record.get("path"), str):
            return record
        message = f"{self.file}: line {number} is not a result of Parakh; choose another output."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)

    def _rewrite(self, stale: set[int], worthless: set[int]) -> None:
        if stale:
            self._copy(self.superseded_file, lambda number: number in stale)
        self.superseded = len(stale)
        dropped = stale | worthless
        with atomic(self.file) as fresh:
            self._copy(fresh, lambda number: number not in dropped)

    def _copy(self, target: Path, wanted: Callable[[int], bool]) -> None:
        with target.open("a", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.writelines(line.strip() + "\n" for n, line, _ in self._read() if wanted(n))
