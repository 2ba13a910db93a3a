"""From each clip's score and verdict to figures with intervals, overall and by slice.

No clip is dropped. One without a score (it failed, or held no speech) enters the ranking measures
at 0, which is no evidence either way, and counts against accuracy.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from parakh.detection.result import Verdict
from parakh.lab.intervals import percentile_interval, resampled_weights, wilson_interval
from parakh.lab.manifest import INDIC, Clip
from parakh.lab.metrics import Curve

VERDICTS = list(Verdict)
SLICED_BY = ("language", "generator", "source")
RANKING_MEASURES = {
    "eer": Curve.eer,
    "auc": Curve.auc,
    "min_dcf": Curve.min_dcf,
    "cllr": Curve.cllr,
}
MOST_RIVALS = 5_000  # real clips that each generator's fakes are ranked against


@dataclass(frozen=True)
class Scores:
    """One entry a clip."""

    score: np.ndarray  # NaN where there is none
    verdict: np.ndarray  # indexes VERDICTS

    def are(self, verdict: Verdict) -> np.ndarray:
        return self.verdict == VERDICTS.index(verdict)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Figures:
    real: int
    fake: int
    groups: int
    confusion: dict[str, dict[str, int]]  # by label, then by verdict
    metrics: dict[str, Estimate | None]  # None where the slice cannot define it


@dataclass(frozen=True)
class Evaluation:
    overall: Figures
    indic: Figures | None
    by: dict[str, dict[str, Figures]]  # by a column of the manifest, then by its value


def evaluate(clips: Sequence[Clip], scores: Scores) -> Evaluation:
    measurer = _Measurer(clips, scores)
    reals = np.flatnonzero(~measurer.is_fake)
    rivals = np.random.default_rng(0).permutation(reals)[:MOST_RIVALS]
    by: dict[str, dict[str, Figures]] = {column: {} for column in SLICED_BY}
    for column in SLICED_BY:
        slices = defaultdict(list)
        for index, clip in enumerate(clips):
            if (name := getattr(clip, column)) and (clip.is_fake or column != "generator"):
                slices[name].append(index)
        for name, members in sorted(slices.items()):
            by[column][name] = measurer.figures(members, rivals if column == "generator" else [])
    indic = [index for index, clip in enumerate(clips) if clip.language in INDIC]
    overall = measurer.figures(range(len(clips)), [])
    return Evaluation(overall, measurer.figures(indic, []) if indic else None, by)


class _Measurer:
    def __init__(self, clips: Sequence[Clip], scores: Scores) -> None:
        numbers: dict[str, int] = {}
        self._groups = np.array([numbers.setdefault(clip.group, len(numbers)) for clip in clips])
        self._scores = scores
        self.is_fake = fake = np.array([clip.is_fake for clip in clips])
        flagged, passed = scores.score > 0, scores.score <= 0
        called_fake, called_real = scores.are(Verdict.FAKE), scores.are(Verdict.REAL)
        every = np.ones(len(clips), bool)
        # Each is a sum over clips divided by another.
        self._ratios = {
            "accuracy": ((flagged & fake) | (passed & ~fake), every),
            "precision": (flagged & fake, flagged),
            "recall": (flagged & fake, fake),
            "f1": (flagged & fake, flagged / 2 + fake / 2),
            "real_called_fake": (called_fake & ~fake, ~fake),
            "fake_called_real": (called_real & fake, fake),
            "decided": (called_fake | called_real, every),
        }

    def figures(self, members: Sequence[int], rivals: Sequence[int] | np.ndarray) -> Figures:
        """`rivals` are clips of the other label, which take part in the ranking measures only."""
        own = np.asarray(members)
        fake, verdicts = self.is_fake[own], self._scores.verdict[own]
        confusion = {
            label: {
                verdict.value: int(np.count_nonzero(verdicts[mask] == number))
                for number, verdict in enumerate(VERDICTS)
            }
            for label, mask in (("real", ~fake), ("fake", fake))
        }
        ranked = np.concatenate([own, np.asarray(rivals, int)])
        metrics = self._ranking_estimates(ranked) | self._ratio_estimates(own)
        if fake.all() or not fake.any():
            metrics |= {"precision": None, "f1": None}
        groups = len(np.unique(self._groups[own]))
        return Figures(int((~fake).sum()), int(fake.sum()), groups, confusion, metrics)

    def _weights(self, clips: np.ndarray) -> Iterator[np.ndarray]:
        return resampled_weights(self._groups[clips], np.random.default_rng(0))

    def _ranking_estimates(self, clips: np.ndarray) -> dict[str, Estimate | None]:
        scores, fake = np.nan_to_num(self._scores.score[clips]), self.is_fake[clips]
        if fake.all() or not fake.any():
            return dict.fromkeys(RANKING_MEASURES)

        def measures(weights: np.ndarray | None) -> np.ndarray:
            curve = Curve(scores, fake, weights)
            return np.array([measure(curve) for measure in RANKING_MEASURES.values()])

        resampled = np.hstack([measures(weights) for weights in self._weights(clips)])
        values = dict(zip(RANKING_MEASURES, measures(None).tolist(), strict=True))
        # An error rate is known no better than the count of the rarer label allows.
        least = {"eer": [wilson_interval(values["eer"], 2 * min(fake.sum(), (~fake).sum()))]}
        return {
            name: _spanning(value, percentile_interval(draws), *least.get(name, []))
            for (name, value), draws in zip(values.items(), resampled, strict=True)
        }

    def _ratio_estimates(self, clips: np.ndarray) -> dict[str, Estimate | None]:
        terms = np.array([term[clips] for pair in self._ratios.values() for term in pair], float)
        totals = terms.sum(axis=1).reshape(-1, 2).tolist()
        sums = np.hstack([terms @ weights.T for weights in self._weights(clips)])
        with np.errstate(invalid="ignore"):
            resampled = sums[::2] / sums[1::2]
        return {
            name: _spanning(
                part / whole, percentile_interval(draws), wilson_interval(part / whole, whole)
            )
            if whole
            else None
            for name, (part, whole), draws in zip(self._ratios, totals, resampled, strict=True)
        }


def _spanning(value: float, *intervals: tuple[float, float]) -> Estimate:
    ends = [value, *np.ravel(intervals)]
    return Estimate(*(round(float(x), 6) for x in (value, np.nanmin(ends), np.nanmax(ends))))
