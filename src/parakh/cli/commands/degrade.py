from pathlib import Path
from typing import Annotated

import typer

from parakh.cli.terminal import say


def _list_effects(wanted: bool) -> None:
    if wanted:
        from parakh.audio.degrade import EFFECTS

        for name, effect in EFFECTS.items():
            low, high = effect.limits
            amounts = f" ({low:g} to {high:g}; {effect.default:g} by default)" if high else ""
            say(f"{name:12}{effect.meaning}{amounts}")
        raise typer.Exit


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    channel: Annotated[
        str, typer.Option(metavar="EFFECTS", help="Effects in order, as reverb:0.4+noise:15+opus.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", dir_okay=False, help="A .wav or .flac file to write.")
    ],
    seed: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="For noise and rooms; by default, from the audio."),
    ] = None,
    list_effects: Annotated[
        bool,
        typer.Option("--list", is_eager=True, callback=_list_effects, help="List the effects."),
    ] = False,
) -> None:
    """Pass a recording through a simulated codec, line or room.

    The output is mono at 16 kHz, as the detector hears it.
    """
    import numpy as np

    from parakh.audio.decode import open_recording
    from parakh.audio.degrade import Channel
    from parakh.audio.encode import FLAC, WAV, encode_to
    from parakh.audio.passages import cut_passages
    from parakh.errors import ParakhError
    from parakh.files import atomic, refuse_to_replace

    effects = Channel.parse(channel)
    encoding = {".wav": WAV, ".flac": FLAC}.get(out.suffix.lower())
    if not encoding:
        raise typer.BadParameter("it must end in .wav or .flac.", param_hint="--out")
    refuse_to_replace(out, [file])
    rng = None if seed is None else np.random.default_rng(seed)
    try:
        with open_recording(file) as recording, atomic(out) as path, path.open("wb") as output:
            passages = cut_passages(recording.blocks())
            encode_to(output, (effects(passage.samples, rng) for passage in passages), encoding)
    except ParakhError as error:
        raise ParakhError(error.code, f"{file}: {error}") from None
