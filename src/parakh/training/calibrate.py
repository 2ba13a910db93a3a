"""Fitting likelihood ratios and thresholds, and measuring them on sources left out of the fit."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from parakh.detection.calibration import Calibration, Heard, OperatingPoint, conditions, pooled
from parakh.detection.result import ChannelResult, Verdict
from parakh.detection.splices import USUAL_SPEECH_S, contrasts, scored_spans
from parakh.detection.verdicts import Timeline
from parakh.lab.manifest import INDIC, Clip
from parakh.lab.metrics import eer
from parakh.training.trials import EVERYDAY_CHANNELS, Trial

FOLDS = 10
PASSAGE_SPEECH_S = 3.3  # in 4 s of a recording
LEAST_MINUTE_S, MINUTES_A_SOURCE = 30, 4


@dataclass(frozen=True)
class Limits:
    real_called_fake: float
    fake_called_real: float
    minutes_called_fake: float
    minutes_doubted: float
    margin: float  # the weakest score that may decide


# A little inside the stated limits of 2% and 5%, since new sources do worse than fitted ones.
LIMITS = {
    "standard": Limits(0.0125, 0.025, 0.01, 0.05, margin=0.7),
    "triage": Limits(0.10, 0.015, 0.05, 0.15, margin=0.0),
}


def calibrate(trials: Sequence[Trial]) -> dict:
    """The calibration and thresholds of a bundle's config."""
    calibration, points = _fit(trials)
    thresholds = {name: asdict(point) for name, point in points.items()}
    return {"calibration": asdict(calibration), "thresholds": thresholds}


def cross_validate(trials: Sequence[Trial]) -> dict[str, list[tuple[Trial, ChannelResult]]]:
    """For each operating point, each trial's result under a fit that never saw its source."""
    groups = [trial.clip.group for trial in trials]
    results = defaultdict(list)
    if len(set(groups)) < 2:
        return {}
    for fitted, held in GroupKFold(min(FOLDS, len(set(groups)))).split(groups, groups=groups):
        if len({trials[index].clip.label for index in fitted}) < 2:
            return {}
        calibration, points = _fit([trials[index] for index in fitted])
        for name, point in points.items():
            for index in held:
                timeline = Timeline(calibration, point)
                for window in trials[index].windows:
                    timeline.add(window)
                results[name].append((trials[index], timeline.conclude()[0]))
    return results


def measured(trials: Sequence[Trial], reported: Sequence[Clip]) -> dict:
    """The error rates of a bundle's config: on the `reported` clips, or else on all."""
    wanted = set(reported) or {trial.clip for trial in trials}
    results = {
        name: [pair for pair in pairs if pair[0].clip in wanted]
        for name, pairs in cross_validate(trials).items()
    }
    if not results:
        return {}
    return {
        "error_rates": error_rates(results["standard"]),
        "indic_error_rates": error_rates(results["standard"], indic=True),
        "triage_error_rates": error_rates(results["triage"]),
        "error_rates_method": (
            f"Measured on {len(wanted)} clips that the network never trained on, with calibration "
            "and thresholds cross-validated by source. Clips in which a channel left no speech "
            "to find are not counted."
        ),
    }


def error_rates(
    results: Sequence[tuple[Trial, ChannelResult]], *, indic: bool = False
) -> dict[str, dict[str, float]]:
    """By channel; a channel that lacks either label is left out."""
    rows = defaultdict(list)
    for trial, result in results:
        if not indic or trial.clip.language in INDIC:
            rows[trial.channel].append((trial.clip.is_fake, result.score, result.verdict))
    rates = {}
    for channel, row in rows.items():
        is_fake, scores, verdicts = map(np.array, zip(*row, strict=True))
        if is_fake.any() and not is_fake.all():
            figures = {
                "eer": eer(scores, is_fake),
                "real_called_fake": np.mean(verdicts[~is_fake] == Verdict.FAKE),
                "fake_called_real": np.mean(verdicts[is_fake] == Verdict.REAL),
                "decided": np.mean(verdicts != Verdict.INCONCLUSIVE),
            }
            rates[channel] = {k: round(float(v), 4) for k, v in figures.items()} | {
                "clips": len(row)
            }
    return rates


def _fit(trials: Sequence[Trial]) -> tuple[Calibration, dict[str, OperatingPoint]]:
    plain, spliced = _minutes([trial for trial in trials if trial.channel in EVERYDAY_CHANNELS])
    calibration = _with_passages(_fit_scores(trials), plain, spliced)
    scores = defaultdict(list)
    for trial in trials:
        scores[trial.clip.is_fake, trial.channel].append(calibration.score(pooled(trial.windows)))
    real = [values for (is_fake, _), values in scores.items() if not is_fake]
    fake = [
        values for (is_fake, at), values in scores.items() if is_fake and at in EVERYDAY_CHANNELS
    ]
    peaks = [max([0.0, *(span.value for span in scored_spans(m, calibration))]) for m in plain]

    def above(values: list[float], share: float) -> float:
        return float(np.quantile(values or [0], 1 - share, method="higher")) + 1e-3

    def point(limits: Limits) -> OperatingPoint:
        fake_above = max(limits.margin, *(above(v, limits.real_called_fake) for v in real))
        real_below = min(-limits.margin, *(np.quantile(v, limits.fake_called_real) for v in fake))
        doubted, called = (
            above(peaks, limits.minutes_doubted),
            above(peaks, limits.minutes_called_fake),
        )
        return OperatingPoint(float(real_below), fake_above, doubted, max(called, limits.margin))

    return calibration, {name: point(limits) for name, limits in LIMITS.items()}


def _fit_scores(trials: Sequence[Trial]) -> Calibration:
    """Whole clips and their first windows, with labels even and large sources toned down."""
    sizes = Counter((trial.clip.group, trial.clip.label) for trial in trials)
    rows, labels, weights = [], [], []
    for trial in trials:
        for heard in (pooled(trial.windows), trial.windows[0]):
            terms = conditions(heard)
            rows.append([term * heard.logit for term in terms] + terms)
            labels.append(trial.clip.is_fake)
            weights.append(sizes[trial.clip.group, trial.clip.label] ** -0.25)
    is_fake, weight = np.array(labels), np.array(weights)
    weight *= len(rows) / 2 / np.where(is_fake, weight[is_fake].sum(), weight[~is_fake].sum())
    fit = LogisticRegression(C=0.1, fit_intercept=False, max_iter=500).fit(rows, is_fake, weight)
    slopes, offsets = np.split(fit.coef_[0], 2)
    return Calibration(slopes.tolist(), offsets.tolist(), 0.0, 0.0, 0.0)


def _with_passages(
    calibration: Calibration, plain: list[list[Heard]], spliced: list[list[Heard]]
) -> Calibration:
    if not plain or not spliced:
        return calibration  # too little speech to learn from: no passage will be flagged
    peaks = np.array(
        [max((span.value for span in contrasts(minute)), default=0) for minute in plain + spliced]
    )
    labels = np.arange(len(peaks)) >= len(plain)
    fit = LogisticRegression(max_iter=500).fit(peaks[:, None], labels)
    # The largest of n draws follows Gumbel's law, and rises by its scale as n grows e-fold.
    gumbel_scale = float(peaks[~labels].std()) * math.sqrt(6) / math.pi
    return replace(
        calibration,
        passage_slope=float(fit.coef_[0, 0]),
        passage_offset=float(fit.intercept_[0]),
        passage_allowance=gumbel_scale,
    )


def _minutes(trials: Sequence[Trial]) -> tuple[list[list[Heard]], list[list[Heard]]]:
    """Real clips of one source strung together, without and with a synthetic passage."""
    rng = np.random.default_rng(0)
    real, fake = defaultdict(list), defaultdict(list)
    for trial in trials:
        if trial.clip.is_fake:
            fake[trial.channel].append(trial.windows)
        else:
            real[trial.channel, trial.clip.group].append(trial.windows)
    plain, spliced = [], []
    for (channel, _), clips in real.items():
        for minute in _strung(clips, rng) if fake[channel] else []:
            passage = _opening(fake[channel][rng.integers(len(fake[channel]))], PASSAGE_SPEECH_S)
            place = rng.integers(len(minute))
            plain.append(minute)
            spliced.append(minute[:place] + passage + minute[place:])
    return plain, spliced


def _strung(clips: list[list[Heard]], rng: np.random.Generator) -> Iterator[list[Heard]]:
    total_s = sum(window.speech_s for clip in clips for window in clip)
    for _ in range(min(int(total_s // LEAST_MINUTE_S), MINUTES_A_SOURCE)):
        yield _opening([w for i in rng.permutation(len(clips)) for w in clips[i]], USUAL_SPEECH_S)


def _opening(windows: list[Heard], speech_s: float) -> list[Heard]:
    return windows[: sum(s < speech_s for s in accumulate(w.speech_s for w in windows)) + 1]
