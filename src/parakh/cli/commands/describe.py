"""`parakh describe`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from parakh.cli import options
from parakh.cli.terminal import printable, say, styled

if TYPE_CHECKING:
    from parakh.audio.spans import Span

FAULTS = {
    "truncated": "The file is cut short; only what is there was measured.",
    "damaged": "Part of the file is damaged or could not be read, and was not measured.",
    "excerpt": "Only the chosen part of the recording was measured.",
}


def command(
    paths: options.Paths,
    json: options.Json = False,
    out: options.Out = None,
    all_sound: Annotated[
        bool,
        typer.Option("--all-sound", help="Measure more than speech: a held vowel, a test tone."),
    ] = False,
    start: options.Start = None,
    end: options.End = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure the voice, spectrum, phase, energy and rhythm of speech."""
    from parakh.audio.spans import Span
    from parakh.cli.listings import JsonListing, TextListing
    from parakh.cli.per_file import FileTask, run_on_files
    from parakh.descriptors.registry import VERSION

    span = Span.chosen(start, end)
    task = FileTask(
        "Describing",
        partial(_record, all_sound=all_sound, span=span),
        blank=dict.fromkeys(["speech_s", "snr_db", "bandwidth_hz", "descriptors", "reasons"]),
        settings=f"describe {VERSION} all_sound={all_sound}{span.settings}",
    )
    listing = JsonListing() if json else TextListing(_show)
    run_on_files(task, paths, listing, out=out, workers=workers, scheduler=scheduler)


def _record(path: str, all_sound: bool, span: Span) -> dict[str, Any]:
    from dataclasses import asdict

    from parakh.batch.paths import open_path
    from parakh.descriptors.describe import describe

    with open_path(path) as file:
        return asdict(describe(file, all_sound=all_sound, span=span)) | {"error": None}


def _show(record: dict[str, Any]) -> None:
    from parakh.descriptors.registry import FAMILIES

    say(f"{printable(record['path'])}: {record['speech_s']:.1f} s of speech")
    values = record["descriptors"]
    for family in FAMILIES:
        if measured := [each for each in family.descriptors if values[each.name] is not None]:
            say(f"  {styled(family.name, 'cyan')}")
        for each in measured:
            say(f"    {each.name:<28}{values[each.name]:>9.4g}  {each.sentence}")
    if unmeasured := list(values.values()).count(None):
        say(f"  {unmeasured} of {len(values)} descriptors could not be measured.")
    for reason in record.get("reasons", ()):  # results of the first release have none
        say(f"  {FAULTS[reason]}")
