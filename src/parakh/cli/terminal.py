"""Writing to the terminal, where a file's name must stay text."""

import os
import re
import sys

# Control characters, and the marks that reorder text. Indic joiners are left alone.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(line: str = "") -> None:
    """A line of the answer, on standard output. Pass users' text through `printable` first."""
    print(line, flush=True)


def note(message: str) -> None:
    """A remark beside the answer, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def styled(text: str, colour: str) -> str:
    import typer

    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return typer.style(text, fg=colour, bold=True)
    return text
