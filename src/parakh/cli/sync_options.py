"""What the commands that train and evaluate lip sync share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_TRACKS = Path("runs", "tracks")

Videos = Annotated[
    Path, typer.Argument(metavar="MANIFEST", help="A CSV of videos: path, label and origin.")
]
Tracks = Annotated[
    Path,
    typer.Option("--tracks", metavar="DIR", help="Where mouth tracks are kept for later runs."),
]
