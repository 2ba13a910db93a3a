"""The three ways that `parakh check` runs: on many files, on one, and on a pipe."""

import json
import sys
from dataclasses import asdict
from functools import partial

import typer

from parakh.batch.checker import Checker
from parakh.batch.journal import Record
from parakh.cli.per_file import FileTask, failure_record, print_record
from parakh.cli.progress import progress_bar
from parakh.cli.terminal import say
from parakh.cli.verdicts import segment_line, show_result
from parakh.detection.result import Result, Segment, Verdict
from parakh.errors import ParakhError

PIPE = "-"


def check_task(checker: Checker, threads: int | None) -> FileTask:
    return FileTask(
        doing="Checking",
        job=checker,
        job_alone=partial(_check_alone, checker, threads),
        show=show_result,
        blank=Result(path="", verdict=Verdict.ERROR, model=checker.info).to_dict(),
        settings=f"check {checker.settings}",
    )


def _check_alone(checker: Checker, threads: int | None, path: str) -> Record:
    with progress_bar("Seconds checked") as advance:
        result = checker.detector(threads).check(path, explain=checker.explain, progress=advance)
    return result.to_dict()


def check_pipe(checker: Checker, as_json: bool) -> None:
    """A line for each segment as it is scored, then the result for the whole."""
    if sys.stdin is None or sys.stdin.isatty():
        raise typer.BadParameter("- reads audio from a pipe, and nothing is piped in.")

    def print_segment(segment: Segment) -> None:
        fields = asdict(segment)
        say(json.dumps({"path": PIPE, **fields}) if as_json else segment_line(fields))

    task = check_task(checker, None)
    check = checker.detector(None).check
    try:
        record = check(
            sys.stdin.buffer, name=PIPE, explain=checker.explain, on_segment=print_segment
        ).to_dict()
    except ParakhError as error:
        record = failure_record(task, PIPE, error)
    print_record(task, record, as_json)
    if record["error"]:
        raise typer.Exit(1)
