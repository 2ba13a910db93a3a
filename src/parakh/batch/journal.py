"""The one resumable store: a file of results, one JSON object a line, that a later run resumes."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import parakh
from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic, holder_of

Record = dict[str, Any]

LINE_START = '{"path": '
SUPERSEDED_SUFFIX = ".superseded"


def to_line(record: Record) -> str:
    """ASCII, so that any file name survives any terminal or pipe."""
    return json.dumps({"path": record["path"], **record}, allow_nan=False) + "\n"


def error_fields(error: ParakhError) -> Record:
    return {"error": {"code": error.code, "message": error.message}}


class Journal:
    """Each line's `stamp` says which state of the file it is for, and under which settings."""

    def __init__(self, file: Path, settings: str) -> None:
        self.file, self.settings = file, f"parakh {parakh.__version__} {settings}"
        self.superseded_file = file.with_name(file.name + SUPERSEDED_SUFFIX)
        self.superseded = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out. The system lifts the lock if this process is killed."""
        from filelock import FileLock, Timeout

        file = Path(os.path.realpath(self.file))
        file.parent.mkdir(parents=True, exist_ok=True)
        if self.file.exists() and not self.file.is_file():
            yield  # a device or a pipe keeps nothing
            return
        lock_file = file.with_name(f".{file.name}.lock")
        try:
            lock = FileLock(lock_file).acquire(blocking=False)
        except Timeout:
            message = f"Another run is writing to {self.file}; wait, or choose another output."
            raise ParakhError(ErrorCode.BAD_REQUEST, message) from None
        with lock:
            try:
                self.append("")  # an output that cannot be written fails before the work
                yield
            finally:
                with suppress(OSError):  # Windows deletes no open file
                    lock_file.unlink()

    def stamp(self, path: str) -> Record | None:
        """Take it before reading the file, so that a change meanwhile makes the result stale.

        An archive's members share its stamp.
        """
        try:
            status = os.stat(holder_of(path))  # noqa: PTH116 - several times as fast
        except OSError, ValueError:
            return None
        return {"bytes": status.st_size, "mtime_ns": status.st_mtime_ns, "settings": self.settings}

    def resume(self, paths: Collection[str]) -> set[str]:
        """Return those of `paths` that are done, and leave no other line for any of them.

        Failures are tried again. Results that no longer hold move to `superseded_file`.
        """
        wanted = set(paths)
        done: dict[str, int] = {}
        stale: set[int] = set()
        worthless: set[int] = set()
        unterminated = False
        for number, line, record in self._read():
            unterminated = not line.endswith("\n")
            if record is None:
                worthless.add(number)
            elif (path := record["path"]) not in wanted:
                continue
            elif record.get("error") and "stamp" in record:
                worthless.add(number)
            elif not record.get("stamp") or record["stamp"] != self.stamp(path):
                stale.add(number)
            else:
                if path in done:
                    worthless.add(done[path])
                done[path] = number
        if stale:
            self.superseded = len(stale)
            if not self.superseded_file.exists():
                self.superseded_file.touch()
                shutil.copymode(self.file, self.superseded_file)
            self._copy(self.superseded_file, lambda number: number in stale)
        if stale or worthless or unterminated:
            self._drop(stale | worthless)
        return set(done)

    def records(self, paths: Collection[str]) -> Iterator[Record]:
        return (record for _, _, record in self._read() if record and record["path"] in paths)

    def append(self, line: str) -> None:
        with self.file.open("a", encoding="ascii", newline="") as file:
            file.write(line)

    def drop_amended(self, paths: Collection[str]) -> None:
        """Of the results for each of `paths`, keep only the last."""
        numbers = [
            (record["path"], number)
            for number, _, record in self._read()
            if record and record["path"] in paths and not record.get("error")
        ]
        self._drop({number for _, number in numbers} - set(dict(numbers).values()))

    def _read(self) -> Iterator[tuple[int, str, Record | None]]:
        if self.file.is_file():
            with self.file.open(encoding="utf-8-sig", errors="surrogateescape") as file:
                for number, line in enumerate(file, 1):
                    yield number, line, self._parse(number, line)

    def _parse(self, number: int, line: str) -> Record | None:
        """None for a blank line, or one that a killed run left half written."""
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            start = line[: len(LINE_START)].rstrip("\0")  # a power cut can leave zeros
            if line.isspace() or (not line.endswith("\n") and LINE_START.startswith(start)):
                return None
            record = None
        if _is_result(record):
            return record
        message = f"{self.file}: line {number} is not a result of Parakh; choose another output."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)

    def _drop(self, numbers: set[int]) -> None:
        with atomic(self.file) as fresh:
            self._copy(fresh, lambda number: number not in numbers)

    def _copy(self, target: Path, wanted: Callable[[int], bool]) -> None:
        with target.open("a", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.writelines(line.strip() + "\n" for n, line, _ in self._read() if wanted(n))


def _is_result(record: object) -> bool:
    """A line of `--out` has a stamp. One saved from `--json` has none, but has an `error`."""
    match record:
        case {"path": str(), "error": {"code": str(), "message": str()} | None}:
            return True
        case {"path": str(), "stamp": {"settings": str()} | None, **rest}:
            return "error" not in rest
    return False
