import gc
from typing import Annotated

import typer

from parakh.cli.options import Model
from parakh.cli.terminal import say


def command(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Listen here. Beyond loopback, give a token or --public."
        ),
    ] = "127.0.0.1",
    model: Model = "default",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="PARAKH_TOKEN",
            metavar="TEXT",
            help="Admit only those who know this. Prefer the variable: others can see options.",
        ),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Admit anyone who can reach the server.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name too, as behind a proxy."),
    ] = None,
    max_upload_mb: Annotated[
        int, typer.Option(metavar="N", min=1, help="Refuse larger files.")
    ] = 200,
) -> None:
    """Start the web page and the HTTP API."""
    from parakh.detection.detector import Detector
    from parakh.web.access import Access
    from parakh.web.server import create_server, run, url_of
    from parakh.web.service import Service

    access = Access(host, tuple(allow_host or ()), token, public)
    service = Service(Detector(model), max_upload_mb, access)
    server = create_server(service, port)
    gc.freeze()  # what is loaded by now stays, so collections need not look at it
    say(f"Parakh is ready at {url_of(server)}  (Ctrl-C stops it)")
    run(server)
    service.lanes.close()
