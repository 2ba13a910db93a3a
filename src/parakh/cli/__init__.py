"""The `parakh` command: finds its subcommands, and turns every failure into one line."""

import io
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

import parakh
from parakh.cli import commands
from parakh.cli.terminal import note
from parakh.errors import ErrorCode, ParakhError

EVERYDAY_COMMANDS = ("check", "serve", "report", "describe", "sync", "calibrate")
WRONG_CALLS = {
    ErrorCode.BAD_REQUEST,
    ErrorCode.BAD_MODEL,
    ErrorCode.BAD_MANIFEST,
    ErrorCode.MISSING_EXTRA,
}
MODULES_OF_EXTRAS = {
    "video": ("cv2",),
    "cluster": ("dask", "distributed"),
    "lab": ("matplotlib", "pandas", "pyarrow", "sklearn"),
    "train": (
        "huggingface_hub librosa onnx pedalboard pyrnnoise pyworld soundfile torch transformers"
    ).split(),
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"parakh {parakh.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tell whether a voice recording is a person or a machine. Nothing leaves this computer."""


class _GroupedCommands(TyperGroup):
    """Typer groups commands only in Rich's help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        everyday = [name for name in EVERYDAY_COMMANDS if name in self.commands]
        research = [name for name in self.commands if name not in everyday]
        width = max(map(len, self.commands))
        for title, names in (("Everyday commands", everyday), ("Research commands", research)):
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_GroupedCommands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Rich's help would double the start-up time
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        app.command(name.replace("_", "-"))(import_module(f"{commands.__name__}.{name}").command)
    return app


def main() -> None:
    """Typer itself ends Ctrl-C with status 130, and a closed pipe with 1, both in silence."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so it cleans up as Ctrl-C does
    # NumPy, SciPy and OpenCV each start an OpenBLAS, whose idle threads would spin for 2^28 cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        build_app()(prog_name="parakh")
    except ParakhError as error:
        _fail(error.message, 2 if error.code in WRONG_CALLS else 1)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        for extra, modules in MODULES_OF_EXTRAS.items():
            if package in modules:
                _fail(f"This needs {package}: install parakh[{extra}].", 2)
        raise
    except OSError as error:
        # Output that could not be written is still buffered, and would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.", 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str, status: int) -> NoReturn:
    note(f"parakh: {message}")
    sys.exit(status)
