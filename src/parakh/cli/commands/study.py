"""`parakh study`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from parakh.cli import options
from parakh.cli.progress import track
from parakh.cli.terminal import note, printable, say
from parakh.errors import ErrorCode, ParakhError

FAILURES = "failures.csv"
SHOWN = 10


def command(
    manifest: Annotated[
        Path, typer.Argument(metavar="MANIFEST", help="A CSV, or a folder with real/ and fake/.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            "--out", metavar="DIR", file_okay=False, help="What DIR has measured is reused."
        ),
    ],
    channels: Annotated[
        str,
        typer.Option(
            metavar="LIST", help="Repeat after these, as opus:16,mulaw. See degrade --list."
        ),
    ] = "",
    clips: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Take a balanced sample of N clips.")
    ] = None,
    channel_clips: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Send only N clips through channels.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", min=1, help="Measure only each clip's first S.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find which descriptors tell synthetic speech from real, and which stay stable."""
    from parakh.audio.degrade import Channel
    from parakh.files import refuse_to_replace, write_csv
    from parakh.lab.manifest import read_manifest, require_both_labels
    from parakh.lab.study.report import INDICATORS, PAGE, STRATA, write_study
    from parakh.lab.study.table import CLEAN, balanced_order, build_table, read_table

    chains = [chain for chain in channels.lower().replace(" ", "").split(",") if chain]
    for chain in chains:
        Channel.parse(chain)
    for name in (INDICATORS, STRATA, FAILURES):
        refuse_to_replace(out / name, [manifest])
    listed = read_manifest(manifest)
    require_both_labels(listed)
    chosen = balanced_order(listed)[:clips]
    wanted = [(clip, CLEAN) for clip in chosen]
    wanted += [(clip, chain) for chain in chains for clip in chosen[:channel_clips]]
    bar = partial(track, description="Describing")
    failures = build_table(
        wanted, out, limit_s=seconds, workers=workers, scheduler=scheduler, track=bar
    )
    failed = [
        {"path": request.clip.path, "channel": request.channel, "error": error.message}
        for request, error in failures
    ]
    write_csv(out / FAILURES, ["path", "channel", "error"], failed)
    if failed:
        note(f"{len(failed)} of {len(wanted)} could not be measured; see {out / FAILURES}.")
    table = read_table(out)
    if table["label"][table["channel"] == CLEAN].nunique() < 2:
        raise ParakhError(ErrorCode.BAD_MANIFEST, "Usable real and fake clips are both needed.")
    found = write_study(table, out)
    selected = found[found["selected"]].sort_values("delta_p", ascending=False)
    say(f"{len(selected)} of {len(found)} descriptors are selected.")
    if uncounted := found["q"].isna().sum():
        say(f"{uncounted} were measured in too few clips to count.")
    for row in selected[:SHOWN].itertuples():
        say(f"  {row.descriptor:<28} {row.direction}  Δp {row.delta_p:.2f}  PR {row.pr:.1f}")
    say(printable(f"Wrote {out / INDICATORS}, {out / STRATA} and {out / PAGE}."))
    if failures:
        raise typer.Exit(1)
