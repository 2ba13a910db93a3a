from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    part: Annotated[
        Literal["originals", "debian", "acoustics", "dev", "dev-more", "dev-edits"],
        typer.Argument(help="Which recordings."),
    ],
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            help="The clones, as OWNER/NAME; or the root that Debian's packages are unpacked in.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for them.")],
) -> None:
    """Lay out the recordings that the shipped model is trained and measured on."""
    from parakh.bundles import require_free
    from parakh.cli.progress import track
    from parakh.cli.terminal import note, printable, say
    from parakh.errors import ErrorCode, ParakhError
    from parakh.lab.manifest import write_manifest
    from parakh.training.data.corpus import debian, listed

    def missing(source: str, count: int) -> None:
        note(f"{count} recordings of {source} were not found.")

    require_free(out)
    listing = listed.LISTS / f"{part}.csv"
    special: dict[str, Callable] = {
        "debian": debian.lay_out,
        "acoustics": partial(listed.lay_out_acoustics, listing),
        "dev": partial(listed.lay_out_clips, listing, first_s=listed.DEV_CLIP_S),
    }
    lay_out = special.get(part, partial(listed.lay_out_clips, listing))
    if not (found := list(track(lay_out(folder, out, missing), "Copying"))):
        raise ParakhError(ErrorCode.BAD_REQUEST, f"None of the recordings are in {folder}.")
    if part != "acoustics":
        write_manifest(out / "manifest.csv", found)
    say(printable(f"{len(found)} recordings are in {out}."))
