"""The table of scores: a model's score and verdict for labelled clips, in each condition."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ
from parakh.batch.checker import Checker
from parakh.batch.journal import Journal, Record
from parakh.batch.run import Run
from parakh.detection.result import Result, Verdict
from parakh.lab.channels import every_side, through
from parakh.lab.clips import Clip
from parakh.lab.table import fill_table

if TYPE_CHECKING:
    from parakh.audio.degrade import Acoustics

AS_RECEIVED = "as received"
VERDICTS = list(Verdict)


@dataclass(frozen=True)
class Scores:
    """One entry a clip."""

    score: np.ndarray  # NaN where there is none
    verdict: np.ndarray  # indexes VERDICTS

    @classmethod
    def of(cls, judged: Iterable[tuple[float | None, str]]) -> Scores:
        """From each clip's score and verdict."""
        pairs = [(score, VERDICTS.index(Verdict(verdict))) for score, verdict in judged]
        score, verdict = np.array(pairs, float).reshape(-1, 2).T
        return cls(score, verdict.astype(np.int8))

    def __getitem__(self, clips: np.ndarray) -> Scores:
        return Scores(self.score[clips], self.verdict[clips])

    @property
    def evidence(self) -> np.ndarray:
        """A clip that failed or held no speech is no evidence either way: a score of 0."""
        return np.nan_to_num(self.score)

    def are(self, verdict: Verdict) -> np.ndarray:
        return self.verdict == VERDICTS.index(verdict)


@dataclass(frozen=True)
class ScoreTable:
    scores: dict[str, Scores]  # by condition, in the order of the clips
    failures: list[Record]


def score_clips(
    checker: Checker,
    clips: Sequence[Clip],
    channels: Sequence[str],
    file: Path | None,
    run: Run,
    acoustics: Acoustics | None = None,
) -> ScoreTable:
    """Score each clip as received and after each channel, resuming from `file`."""
    conditions = (AS_RECEIVED, *channels)
    rows = {clip.path: row for row, clip in enumerate(clips)}
    scores = {name: Scores.of([(None, Verdict.ERROR)] * len(clips)) for name in conditions}
    failures = []
    settings = f"evaluate {checker.settings}" + (f" {acoustics.stamp}" if acoustics else "")
    journal = Journal(file, settings) if file else None
    job, wanted = partial(_judge, checker, acoustics), dict.fromkeys(clips, conditions)
    for clip, record in fill_table(job, wanted, journal, run):
        if error := record.get("error"):
            failures.append({"path": clip.path, **error})
            continue
        for name, column in scores.items():
            cell, row = record["conditions"][name], rows[clip.path]
            column.score[row], column.verdict[row] = cell["score"], VERDICTS.index(cell["verdict"])
    return ScoreTable(scores, sorted(failures, key=lambda failure: rows[failure["path"]]))


def _judge(
    checker: Checker, acoustics: Acoustics | None, path: str, conditions: Sequence[str]
) -> Record:
    detector = checker.detector()

    def result(condition: str) -> Result:
        if condition == AS_RECEIVED:
            return detector.check(path)
        samples = np.concatenate(list(through(condition, every_side(path), acoustics=acoustics)))
        return detector.check_samples(samples, rate_hz=SAMPLE_RATE_HZ)

    results = {name: result(name) for name in conditions}
    return {name: {"score": each.score, "verdict": each.verdict} for name, each in results.items()}
