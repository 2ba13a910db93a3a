from typing import Annotated

import typer

from parakh.cli.options import Json, Model, Out, Paths, Scheduler, Triage, Workers


def command(
    paths: Paths,
    json: Json = False,
    out: Out = None,
    model: Model = "default",
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the voice measures that are out of the ordinary.")
    ] = False,
    triage: Triage = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Judge recordings: a person, a machine, or cannot tell.

    Folders are searched at every depth. A PATH of - reads a pipe, and prints segments as they come.
    """
    from parakh.batch.checker import Checker
    from parakh.cli.checking import PIPE, check_pipe, check_task
    from parakh.cli.per_file import run_on_files

    if PIPE in paths and (len(paths) > 1 or out or scheduler):
        raise typer.BadParameter("- cannot be combined with other paths, --out or --scheduler.")
    checker = Checker.of(model, triage=triage, explain=explain)
    if PIPE in paths:
        check_pipe(checker, json)
    else:
        task = check_task(checker, workers)
        run_on_files(task, paths, json=json, out=out, workers=workers, scheduler=scheduler)
