"""A run: a job on many files, with each result added to a journal as it finishes."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from parakh.batch.journal import Journal, Record, to_line
from parakh.batch.runner import run_each
from parakh.errors import ParakhError
from parakh.files import holder_of, refuse_to_replace

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps so many outcomes


@dataclass(frozen=True)
class Run:
    """Where the work is done, and who hears of it."""

    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = lambda outcomes, total: outcomes
    note: Callable[[str], object] = lambda message: None

    @contextmanager
    def resumed(self, journal: Journal | None, paths: list[str]) -> Iterator[Iterator[Record]]:
        """Holds the journal for this run alone, and gives its results that still hold."""
        if not journal:
            yield iter(())
            return
        refuse_to_replace(journal.file, map(holder_of, paths))
        with journal.locked():
            done = journal.resume(paths)
            if count := journal.superseded:
                place = journal.superseded_file
                self.note(f"Moved {count} results that no longer hold to {place}.")
            if done:
                self.note(f"{journal.file} already holds {len(done)} of these {len(paths)} files.")
            yield journal.records(done)

    def records(
        self,
        job: Callable[..., Record],
        arguments: Mapping[str, tuple[object, ...]],
        journal: Journal | None,
        as_record: Callable[[str, Record | ParakhError], Record],
        copies: Mapping[str, Mapping[str, Record | None]] | None = None,
    ) -> Generator[Record]:
        """Call `job(path, *arguments[path])` for each path. A record is stored, then yielded.

        `copies` gives the other paths, with their stamps, that get a path's record too.
        """
        # A cluster's workers have working folders of their own.
        job = partial(_run_from, str(Path.cwd()) if self.scheduler else "", job)
        items = ((path, rest, journal and journal.stamp(path)) for path, rest in arguments.items())
        outcomes = run_each(job, items, workers=self.workers, scheduler=self.scheduler)
        for (path, _, stamp), outcome in self.progress(outcomes, len(arguments)):
            shared = as_record(path, outcome)
            for each, own_stamp in {path: stamp, **(copies or {}).get(path, {})}.items():
                record = shared | {"path": each}
                if journal:
                    record["stamp"] = own_stamp
                    journal.append(to_line(record))
                yield record


def _run_from(
    folder: str, job: Callable[..., Record], item: tuple[str, tuple[object, ...], object]
) -> Record:
    path, rest, _ = item
    return job(os.path.join(folder, path), *rest)  # noqa: PTH118 - keeps the spelling
