from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    part: Annotated[Literal["originals", "debian"], typer.Argument(help="Which clips.")],
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            help="The clones, as OWNER/NAME; or the root that Debian's packages are unpacked in.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for clips and manifest.")],
) -> None:
    """Lay out the shipped model's training clips."""
    from parakh.bundles import require_free
    from parakh.cli.progress import track
    from parakh.cli.terminal import note, printable, say
    from parakh.errors import ErrorCode, ParakhError
    from parakh.lab.manifest import write_manifest
    from parakh.training.corpus import debian, originals

    def missing(source: str, count: int) -> None:
        note(f"{count} clips of {source} were not found.")

    require_free(out)
    found = (originals if part == "originals" else debian).lay_out(folder, out, missing)
    if not (clips := list(track(found, "Copying"))):
        raise ParakhError(ErrorCode.BAD_REQUEST, f"None of the clips are in {folder}.")
    write_manifest(out / "manifest.csv", clips)
    say(printable(f"{len(clips)} clips are listed in {out / 'manifest.csv'}."))
