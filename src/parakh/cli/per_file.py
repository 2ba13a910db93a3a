"""What the commands that give one record a file share: finding, running, printing, resuming."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import typer

import parakh
from parakh.batch import run_each
from parakh.batch.journal import Journal, Record, to_line
from parakh.cli.progress import track
from parakh.cli.terminal import note, printable, say, styled
from parakh.errors import ErrorCode, ParakhError
from parakh.files import find_recordings, refuse_to_replace

SKIPS_NAMED = 10


@dataclass(frozen=True)
class FileTask:
    doing: str  # beside the progress bar
    job: Callable[[str], Record]  # from a path to JSON values; pickles; raises ParakhError
    show: Callable[[Record], None]  # prints a record that is not a failure, for people
    blank: Record  # a failure's fields, other than `path` and `error`
    settings: str  # all that changes the records; lines made under others are not reused
    # Stands in for `job` when one file is to be done here, and so can use every core.
    job_alone: Callable[[str], Record] | None = None


def run_on_files(
    task: FileTask,
    paths: Sequence[str],
    *,
    json: bool,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Ends with status 1 if any file could not be analysed."""
    files = _find(paths)
    reuse = _print_json if json else lambda record: None
    verdicts: Counter[str] = Counter()
    with closing(records_of(task, files, out, reuse, workers, scheduler)) as records:
        for record in records:
            print_record(task, record, json)
            verdicts["error" if record.get("error") else record.get("verdict", "done")] += 1
    if verdicts.total() > 1 and not json:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        note(f"{verdicts.total()} files: {counts}.")
    if verdicts["error"]:
        raise typer.Exit(1)


def records_of(
    task: FileTask,
    files: list[str],
    out: Path | None,
    reuse: Callable[[Record], None],
    workers: int | None,
    scheduler: str | None,
) -> Generator[Record, None, None]:
    """New records as they finish, each already in `out`. Those it held before go to `reuse`."""
    journal = out and Journal(out, f"parakh {parakh.__version__} {task.settings}")
    if journal:
        files = _resume(journal, files, reuse)
    alone = task.job_alone if len(files) == 1 and not scheduler else None
    # A cluster's workers have working folders of their own.
    job = partial(_run_from, str(Path.cwd()) if scheduler else "", alone or task.job)
    items = ((path, journal and journal.stamp(path)) for path in files)
    outcomes = run_each(job, items, workers=workers, scheduler=scheduler)
    for (path, stamp), outcome in outcomes if alone else track(outcomes, task.doing, len(files)):
        if isinstance(outcome, ParakhError):
            record = failure_record(task, path, outcome)
        else:
            record = outcome | {"path": path}
        if journal:
            record["stamp"] = stamp
            journal.append(to_line(record))
        yield record


def failure_record(task: FileTask, path: str, error: ParakhError) -> Record:
    return task.blank | {"path": path, "error": {"code": error.code, "message": error.message}}


def print_record(task: FileTask, record: Record, json: bool) -> None:
    if json:
        _print_json(record)
    elif error := record.get("error"):
        say(f"{printable(record['path'])}: {styled('ERROR', 'magenta')}")
        say(f"  {printable(error['message'])}")
    else:
        task.show(record)


def _print_json(record: Record) -> None:
    sys.stdout.write(to_line(record))
    sys.stdout.flush()


def _find(paths: Sequence[str]) -> list[str]:
    skips: Counter[str] = Counter()

    def skipped(path: str, why: str) -> None:
        skips[why] += 1
        if skips[why] <= SKIPS_NAMED:
            note(f"Skipped {path}: {why}.")

    files = list(find_recordings(paths, skipped))
    for why, count in skips.items():
        if count > SKIPS_NAMED:
            note(f"Skipped {count - SKIPS_NAMED} more: {why}.")
    if not files:
        raise ParakhError(ErrorCode.BAD_REQUEST, f"There are no recordings in {', '.join(paths)}.")
    return files


def _resume(journal: Journal, files: list[str], reuse: Callable[[Record], None]) -> list[str]:
    refuse_to_replace(journal.file, files)
    done = journal.resume(files, reuse)
    journal.file.parent.mkdir(parents=True, exist_ok=True)
    journal.append("")  # an output that cannot be written fails before the work
    if count := journal.superseded:
        note(f"Moved {count} results that no longer hold to {journal.superseded_file}.")
    if done:
        note(f"{journal.file} already holds {len(done)} of these {len(files)} files.")
    return [path for path in files if path not in done]


def _run_from(folder: str, job: Callable[[str], Record], item: tuple[str, object]) -> Record:
    return job(os.path.join(folder, item[0]))  # noqa: PTH118 - keeps the spelling
