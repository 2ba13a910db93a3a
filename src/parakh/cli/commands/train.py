from pathlib import Path
from typing import Annotated

import typer


def command(
    manifests: Annotated[
        list[Path], typer.Argument(metavar="MANIFEST...", help="CSV files or labelled folders.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the bundle.")],
    recipe: Annotated[str, typer.Option(metavar="NAME", help="default or lstm.")] = "default",
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Batches to train on; for lstm, the most epochs."),
    ] = None,
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="MANIFEST", help="More clips to calibrate on; never trained on."),
    ] = None,
    noise: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, help="Ambient recordings to mix in."),
    ] = None,
) -> None:
    """Train a model that --model can load. After an interruption, run it again to resume."""
    from parakh.cli.progress import track
    from parakh.cli.terminal import note, printable, say
    from parakh.files import find_recordings
    from parakh.lab.manifest import read_manifest
    from parakh.training.card import figures
    from parakh.training.recipes import Job, train

    job = Job(
        [read_manifest(manifest) for manifest in manifests],
        out.resolve().with_name(f"{out.resolve().name}.parakh-work"),
        steps,
        read_manifest(calibration) if calibration else (),
        list(find_recordings([str(noise)])) if noise else (),
        track,
    )
    note(f"Training on {len(job.clips)} clips, with checkpoints in {job.work}.")
    trained = train(recipe, job, out)
    if trained.unusable:
        example = trained.unusable[0].path
        note(f"Left out {len(trained.unusable)} unreadable or speechless clips, such as {example}.")
    say(figures(trained.config))
    say(printable(f"Use it with: parakh check --model {out.resolve()} FILE"))
