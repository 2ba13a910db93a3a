"""95% confidence intervals for figures over clips that come in groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 1000
FEWEST_RESAMPLES = 200
MOST_DRAWS = 2_000_000  # past this, a large set gets fewer resamples
DRAWS_AT_ONCE = 250_000


Ratios = Mapping[str, tuple[np.ndarray, np.ndarray]]  # what each clip adds above and below the line


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int | None  # of the clips, those that a share counts; None if it is no plain share
    of: int  # the clips that the figure rests on

    @classmethod
    def spanning(
        cls, value: float, intervals: Iterable[tuple[float, float]], count: int | None, of: int
    ) -> Estimate:
        ends = [value, *(end for interval in intervals for end in interval)]
        value, low, high = (round(float(x), 6) for x in (value, np.nanmin(ends), np.nanmax(ends)))
        return cls(value, low, high, count, of)

    def percent(self) -> str:
        """As every rate is printed: `1.2% (0.5–2.8), 5/412`."""
        clips = f"n={self.of}" if self.count is None else f"{self.count}/{self.of}"
        return f"{self.value:.1%} ({100 * self.low:.1f}–{100 * self.high:.1f}), {clips}"


def share(flags: ArrayLike, groups: ArrayLike) -> Estimate | None:
    """The share of clips whose flag is set; None if there are no clips."""
    flags = np.asarray(flags, bool)
    ratio = {"share": (flags, np.ones(len(flags), bool))}
    return shares(ratio, np.asarray(groups))["share"] if len(flags) else None


def shares(ratios: Ratios, groups: np.ndarray) -> dict[str, Estimate | None]:
    """Each spans the bootstrap's interval and Wilson's. None where nothing is below the line."""
    estimates: dict[str, Estimate | None] = dict.fromkeys(ratios)
    for name, values in resampled_ratios(ratios, groups).items():
        part, whole = ratios[name]
        if of := int(np.count_nonzero(whole)):
            intervals = percentile_interval(values[1:]), wilson_interval(values[0], whole.sum())
            count = int(part.sum()) if whole.dtype == bool else None
            estimates[name] = Estimate.spanning(values[0], intervals, count, of)
    return estimates


def resampled_ratios(ratios: Ratios, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Each ratio's value, and then its value in each resample."""
    terms = np.array([term for pair in ratios.values() for term in pair], float)
    sums = np.hstack([terms @ weights.T for weights in sample_and_resamples(groups)])
    with np.errstate(invalid="ignore"):
        return dict(zip(ratios, sums[::2] / sums[1::2], strict=True))


def sample_and_resamples(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks of weights, a row of ones first. The same groups always give the same resamples."""
    yield np.ones((1, len(groups)))
    yield from resampled_weights(groups, np.random.default_rng(0))


def resampled_weights(groups: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of (resamples, clips) counts: groups are drawn first, then clips within each.

    Clips of one source share a microphone and often a voice, so drawing clips alone would give
    intervals far too narrow; drawing groups alone would give a set of one group no interval.
    SciPy's bootstrap has no such two stages.
    """
    clips = len(groups)
    members = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[members], return_index=True, return_counts=True)
    resamples = int(np.clip(MOST_DRAWS // clips, FEWEST_RESAMPLES, RESAMPLES))
    at_once = max(DRAWS_AT_ONCE // clips, 1)
    for done in range(0, resamples, at_once):
        rows = min(at_once, resamples - done)
        chosen = rng.integers(len(sizes), size=rows * len(sizes))
        group = np.repeat(chosen, sizes[chosen])
        row = np.repeat(np.arange(len(chosen)) // len(sizes), sizes[chosen])
        clip = members[starts[group] + (rng.random(len(group)) * sizes[group]).astype(int)]
        counts = np.bincount(row * clips + clip, minlength=rows * clips)
        yield counts.reshape(rows, clips).astype(float)


def percentile_interval(resampled: np.ndarray) -> tuple[float, float]:
    defined = resampled[np.isfinite(resampled)]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Has a width where resampling has none: when no clip, or every clip, is an error."""
    trials = max(round(count), 1)
    low, high = stats.binomtest(round(share * trials), trials).proportion_ci(method="wilson")
    return float(low), float(high)
