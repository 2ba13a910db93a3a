"""95% intervals for figures over clips that come in groups."""

from collections.abc import Iterator

import numpy as np

Z_95 = 1.959964
RESAMPLES = 1000
FEWEST_RESAMPLES = 200
MOST_DRAWS = 2_000_000  # past this, a large set gets fewer resamples
DRAWS_AT_ONCE = 250_000


def resampled_weights(groups: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of (resamples, clips) counts: groups are drawn first, then clips within each.

    Clips of one source share a microphone and often a voice, so drawing clips alone would give
    intervals far too narrow; drawing groups alone would give a set of one group no interval.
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
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(float(centre - half), share), 0.0), min(max(float(centre + half), share), 1.0)
