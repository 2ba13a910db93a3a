"""Progress bars on standard error, drawn only when it is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """Gives a function of what is done and the total. Lines printed meanwhile go above the bar."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True, markup=False, highlight=False, emoji=False),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def track[Item](
    iterable: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    if total is None and isinstance(iterable, Sized):
        total = len(iterable)
    with progress_bar(description) as advance:
        advance(0, total)
        for done, item in enumerate(iterable, 1):
            yield item
            advance(done, total)
