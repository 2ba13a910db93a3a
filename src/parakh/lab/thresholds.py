"""A bundle whose threshold for `fake` is set on a user's own traffic."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy import stats

from parakh.batch.checker import Checker
from parakh.batch.run import Run
from parakh.bundles import CARD, CONFIG, GRAPH, Bundle, require_free, save_bundle
from parakh.detection.calibration import STRONGEST_SCORE, Thresholds, read_settings
from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic
from parakh.lab.cards import FIGURE_KEYS, figures, rates_of
from parakh.lab.clips import Clip
from parakh.lab.scoring import AS_RECEIVED, Scores, score_clips

CONFIDENCE = 0.95


def clips_needed(false_alarms: float) -> int:
    """The fewest real clips that vouch for this rate, which they do if none is called fake."""
    return math.ceil(math.log1p(-CONFIDENCE) / math.log1p(-false_alarms))


def threshold_for(real_scores: np.ndarray, false_alarms: float) -> float:
    """The least score that, with CONFIDENCE, at most that share of like real clips reach.

    It is never below even odds, where `fake` would contradict the score.
    """
    _require_enough(count := len(real_scores), false_alarms, "real clips with speech")
    allowed = np.count_nonzero(stats.binom.cdf(range(count), count, false_alarms) <= 1 - CONFIDENCE)
    return round(max(float(np.sort(real_scores)[-allowed]) + 2e-4, 0), 4)


def calibrate_for(
    model: str, clips: Sequence[Clip], false_alarms: float, out: Path, run: Run
) -> dict:
    """Writes the bundle `out`, and returns its config."""
    if not 0 < false_alarms <= 0.5:
        raise _wrong("--false-alarms is a share, above 0 and at most 0.5: 1% is 0.01.")
    require_free(out)
    is_real = np.array([not clip.is_fake for clip in clips])
    _require_enough(int(is_real.sum()), false_alarms, "real clips")
    base = (checker := Checker.of(model)).detector().bundle
    if "thresholds" not in base.config:
        raise _wrong(f"The model {base.info.name} has no thresholds to set.")
    scores = _scores(checker, clips, run).score[is_real]
    fake_above = threshold_for(scores[~np.isnan(scores)], false_alarms)
    if fake_above >= STRONGEST_SCORE:
        raise _wrong("No threshold gives that rate: too many of these real clips score as fakes.")
    kept = {key: value for key, value in base.config.items() if key not in FIGURE_KEYS}
    config = kept | {
        "name": out.resolve().name,
        "calibrated_from": asdict(base.info),
        "thresholds": _with_threshold(base, fake_above),
    }
    with atomic(out) as folder:
        # It is measured as it will be used, and so must exist before its figures do.
        _save(draft := folder.with_name(f"{folder.name}-draft"), base, config, "")
        config |= {
            "indic_error_rates": {},
            "triage_error_rates": {},
            "error_rates": {
                AS_RECEIVED: rates_of(clips, _scores(Checker.of(str(draft)), clips, run))
            },
            "error_rates_method": (
                f"Measured on the {len(clips):,} clips that set the threshold, {fake_above:+.2f}. "
                f"With {CONFIDENCE:.0%} confidence it calls at most {100 * false_alarms:g}% of "
                "real recordings fake, if they are like these and these are independent."
            ),
        }
        about = f"The model `{base.info.name}`, whose card applies, with another threshold."
        _save(folder, base, config, f"# Model card\n\n{about}\n\n## Figures\n\n{figures(config)}\n")
    return config


def _with_threshold(base: Bundle, fake_above: float) -> dict:
    def moved(old: Thresholds, fake_above: float) -> dict:
        # Short clips say nothing of passages in long ones, so that bar is never lowered.
        passage_above = max(old.passage_fake_above, fake_above)
        new = replace(old, fake_above=fake_above, passage_fake_above=passage_above)
        # The rate is vouched for by the score alone.
        return asdict(replace(new, fake_shifts={}, passage_shifts={}))

    standard, triage = (read_settings(base.config, each)[1] for each in (False, True))
    return {
        "standard": moved(standard, fake_above),
        "triage": moved(triage, min(triage.fake_above, fake_above)),
    }


def _scores(checker: Checker, clips: Sequence[Clip], run: Run) -> Scores:
    return score_clips(checker, clips, (), None, run).scores[AS_RECEIVED]


def _save(folder: Path, base: Bundle, config: dict, card: str) -> None:
    save_bundle(folder, base.graph, config, card)
    others = [path for path in base.folder.iterdir() if path.name not in (GRAPH, CONFIG, CARD)]
    for path in others:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / path.name)


def _require_enough(count: int, false_alarms: float, what: str) -> None:
    if count < (needed := clips_needed(false_alarms)):
        raise _wrong(
            f"A rate of {100 * false_alarms:g}% needs {needed:,} {what}, and there are {count:,}. "
            "Give more, or a higher --false-alarms."
        )


def _wrong(message: str) -> ParakhError:
    return ParakhError(ErrorCode.BAD_REQUEST, message)
