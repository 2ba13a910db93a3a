from pathlib import Path
from typing import Annotated

import typer

from parakh.cli.options import Model, Scheduler, Triage, Workers

FAILURES_NAMED = 10


def command(
    manifests: Annotated[
        list[Path],
        typer.Argument(metavar="MANIFEST", help="CSV files, or folders with real/ and fake/."),
    ],
    json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Write the figures, plots and each clip's score here; a second run resumes.",
        ),
    ] = None,
    model: Model = "default",
    channels: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="Also score after these channels, as opus:16,mulaw. See degrade --list.",
        ),
    ] = "",
    triage: Triage = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure a model on labelled clips, with 95% intervals."""
    from dataclasses import asdict
    from json import dumps

    import numpy as np

    from parakh.batch.checker import Checker
    from parakh.cli.evaluation_tables import show_evaluation
    from parakh.cli.per_file import FileTask, records_of
    from parakh.cli.terminal import note, say
    from parakh.files import refuse_to_replace, write_text
    from parakh.lab.evaluation import evaluate
    from parakh.lab.manifest import read_manifest, require_both_labels
    from parakh.lab.scoring import Scorer, ScoreTable

    clips = read_manifest(*manifests)
    require_both_labels(clips)
    scorer = Scorer.of(Checker.of(model, triage=triage), channels)
    if out:
        refuse_to_replace(out / "evaluation.json", manifests)
    table = ScoreTable(clips, scorer.conditions)
    task = FileTask("Scoring", scorer, table.add, {}, scorer.settings)
    journal = out and out / "scores.jsonl"
    paths = [clip.path for clip in clips]
    for record in records_of(task, paths, journal, table.add, workers, scheduler):
        table.add(record)

    conditions = {name: evaluate(clips, scores) for name, scores in table.scores.items()}
    summary = {
        "model": asdict(scorer.checker.info),
        "triage": triage,
        "conditions": {name: asdict(evaluation) for name, evaluation in conditions.items()},
        "failures": table.failures,
    }
    if out:
        from parakh.lab.evaluation_plots import save_plots

        write_text(out / "evaluation.json", dumps(summary, indent=1, allow_nan=False))
        is_fake = np.array([clip.is_fake for clip in clips])
        save_plots(out, conditions[scorer.conditions[0]].overall, is_fake, table.scores)
    if json:
        say(dumps(summary, allow_nan=False))
    else:
        show_evaluation(conditions)
    for failure in table.failures[:FAILURES_NAMED]:
        note(f"{failure['path']}: {failure['message']}")
    if table.failures:
        note(f"{len(table.failures)} of {len(clips)} clips could not be scored.")
        raise typer.Exit(1)
