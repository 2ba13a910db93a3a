import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from parakh.lab import metrics
from parakh.lab.intervals import resampled_weights, wilson_interval


@pytest.fixture
def trial():
    rng = np.random.default_rng(0)
    is_fake = rng.random(400) < 0.3
    return np.round(rng.normal(1.5 * is_fake), 1), is_fake, rng.integers(0, 4, 400)  # with ties


def test_ranking_measures_agree_with_scikit_learn(trial):
    scores, is_fake, weights = trial
    alarms, hits, _ = reference.roc_curve(is_fake, scores, sample_weight=weights)
    assert metrics.auc(*trial) == pytest.approx(reference.auc(alarms, hits))
    assert metrics.eer(*trial) == pytest.approx(np.interp(0, alarms - (1 - hits), alarms))
    assert metrics.min_dcf(*trial) == pytest.approx((1 - hits + 1.9 * alarms).min())


def test_cllr_is_balanced_log_loss_in_bits(trial):
    scores, is_fake, _ = trial
    balance = np.where(is_fake, 1 / is_fake.sum(), 1 / (~is_fake).sum())
    loss = reference.log_loss(is_fake, 1 / (1 + np.exp(-scores)), sample_weight=balance)
    assert metrics.cllr(scores, is_fake) == pytest.approx(loss / np.log(2))


@pytest.mark.parametrize(
    ("scores", "eer"), [([0, 1, 2, 3], 0), ([3, 2, 1, 0], 1), ([5, 5, 5, 5], 0.5)]
)
def test_known_error_rates(scores, eer):
    assert metrics.eer(scores, [False, False, True, True]) == eer


@pytest.mark.parametrize("measure", [metrics.eer, metrics.auc, metrics.min_dcf, metrics.cllr])
def test_one_label_or_none_defines_nothing(measure):
    assert np.isnan([measure([1, 2], [True, True]), measure([], [])]).all()


def test_many_weightings_at_once_equal_each_alone(trial):
    scores, is_fake, _ = trial
    weights = next(resampled_weights(np.arange(400) % 7, np.random.default_rng(0)))[:5]
    alone = [metrics.eer(scores, is_fake, row) for row in weights]
    assert metrics.Curve(scores, is_fake, weights).eer() == pytest.approx(alone)


def test_wilson_interval_agrees_with_scipy():
    expected = stats.binomtest(3, 40).proportion_ci(method="wilson")
    assert wilson_interval(3 / 40, 40) == pytest.approx(expected)
