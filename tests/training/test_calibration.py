import numpy as np
import pytest

from parakh.detection.calibration import Heard, bounded, read_settings
from parakh.lab.manifest import Clip
from parakh.training.calibrate import calibrate, measured
from parakh.training.trials import Trial


@pytest.fixture(scope="module")
def trials():
    """Logits at ±1 with unit spread, whose true log likelihood ratio is twice the logit."""
    rng, made = np.random.default_rng(0), []
    for number in range(6000):
        is_fake = number % 3 == 0  # uneven, which must not tilt the score
        clip = Clip(str(number), "fake" if is_fake else "real", source=str(number % 20))
        logit = rng.normal(1 if is_fake else -1)
        made.append(Trial(clip, "clean", [Heard(0, 2, 2, logit, 30, 8000)]))
    return made


def test_the_true_likelihood_ratio_is_recovered(trials):
    calibration, _ = read_settings(calibrate(trials), triage=False)
    for logit in (-1, 0, 1):
        score = calibration.score(Heard(0, 2, 2, logit, 30, 8000))
        assert score == pytest.approx(bounded(2 * logit), abs=0.25)


def test_error_limits_hold_on_unseen_sources_and_triage_trades_them(trials):
    figures = measured(trials, [])
    standard, triage = figures["error_rates"]["clean"], figures["triage_error_rates"]["clean"]
    assert standard["eer"] == pytest.approx(0.1587, abs=0.02)
    assert standard["real_called_fake"] <= 0.02 < triage["real_called_fake"]
    assert triage["fake_called_real"] < standard["fake_called_real"] <= 0.05
