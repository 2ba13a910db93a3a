"""Clips labelled real that sound synthetic. In a corpus of any size, a few labels are wrong."""

from collections.abc import Sequence
from operator import itemgetter
from statistics import median

from parakh.detection.calibration import Calibration
from parakh.detection.scorers import NOTHING
from parakh.lab.channels import CLEAN
from parakh.lab.clips import Clip
from parakh.lab.trials import Trial

MOST_DOUBTED = 0.01  # of the real clips, or a weak model would excuse its own errors


def doubted_clips(trials: Sequence[Trial], calibration: Calibration) -> list[Clip]:
    """The real clips that score above most fakes in clean sound, the highest first."""
    scored = [
        (trial.clip, calibration.score(sum((w.pooled() for w in trial.windows), NOTHING)))
        for trial in trials
        if trial.channel == CLEAN and trial.windows
    ]
    typical = median([score for clip, score in scored if clip.is_fake] or [float("inf")])
    real = sorted((pair for pair in scored if not pair[0].is_fake), key=itemgetter(1), reverse=True)
    return [clip for clip, score in real[: int(MOST_DOUBTED * len(real))] if score > typical]
