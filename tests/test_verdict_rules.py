"""The rules between the network's logits and the verdict, on logits that the tests choose."""

import numpy as np
import pytest

from parakh import Reason, Verdict
from parakh.audio.degrade import Channel
from parakh.audio.quality import measure
from parakh.detection.calibration import Calibration, Heard, OperatingPoint, probability
from parakh.detection.verdicts import Timeline, worst

CALIBRATION = Calibration([1, 0, 0, 0], [0, 0, 0, 0], 1, -3.5, passage_allowance=0.5)
POINT = OperatingPoint(-1, 1, passage_suspect_above=1, passage_fake_above=2)


def timeline(logits, speech_s=2.0, snr_db=30, bandwidth_hz=8000, channels=1):
    line = Timeline(CALIBRATION, POINT)
    for n, logit in enumerate(logits):
        line.add(Heard(2 * n, 2 * n + 2, speech_s, logit, snr_db, bandwidth_hz, n % channels))
    return line


@pytest.mark.parametrize(
    ("logit", "verdict", "reasons"),
    [(-3, "real", ()), (0.5, "inconclusive", ("weak_evidence",)), (3, "fake", ())],
)
def test_the_score_decides(logit, verdict, reasons):
    [result] = timeline([logit] * 3).conclude()
    assert (result.verdict, result.reasons) == (verdict, reasons)
    assert result.probability_fake == pytest.approx(1 / (1 + np.exp(-result.score)), abs=1e-4)


def test_under_a_second_is_never_decided_but_has_a_score():
    [result] = timeline([6], speech_s=0.9).conclude()
    assert (result.verdict, result.reasons) == (Verdict.INCONCLUSIVE, (Reason.TOO_SHORT,))
    assert result.score > 1


def test_no_logit_gives_certainty():
    [result] = timeline([1e6]).conclude()
    assert result.probability_fake == probability(7) == 0.9991


def test_poor_sound_is_named():
    [result] = timeline([-3], snr_db=5, bandwidth_hz=3800).conclude()
    assert result.reasons == (Reason.NOISY, Reason.NARROW_BAND)


def test_a_synthetic_passage_is_found_and_placed():
    line = timeline([-3] * 10 + [3, 3] + [-3] * 18)
    [result] = line.conclude()
    assert (result.verdict, result.reasons) == (Verdict.FAKE, (Reason.PARTLY_SYNTHETIC,))
    assert [s.start_s for s in line.segments if s.verdict == Verdict.FAKE] == [20, 22]


def test_a_passage_too_long_to_stand_out_is_judged_by_itself():
    [result] = timeline([-4] * 18 + [5] * 12).conclude()
    assert (result.verdict, result.reasons) == (Verdict.FAKE, (Reason.PARTLY_SYNTHETIC,))


def test_two_real_voices_that_differ_are_no_splice():
    [result] = timeline(([-6] * 4 + [0.5] * 2) * 5).conclude()
    assert result.verdict == Verdict.REAL


def test_the_same_passage_proves_less_in_an_hour():
    [result] = timeline([-3] * 900 + [3, 3] + [-3] * 900).conclude()
    assert result.verdict == Verdict.REAL


def test_a_doubtful_passage_withholds_real():
    [result] = timeline([-3] * 10 + [2, 2] + [-3] * 18).conclude()
    assert (result.verdict, result.reasons) == (Verdict.INCONCLUSIVE, (Reason.SUSPECT_PASSAGE,))


def test_a_short_recording_is_not_real_while_a_segment_is_fake():
    [result] = timeline([3, -6, -6]).conclude()
    assert (result.verdict, result.reasons) == (Verdict.INCONCLUSIVE, (Reason.SUSPECT_PASSAGE,))


def test_standing_out_is_not_enough_while_the_passage_sounds_real():
    [result] = timeline([-20] * 10 + [-1, -1] + [-20] * 18).conclude()
    assert result.verdict == Verdict.REAL


def test_each_side_of_a_call_is_judged_and_the_worse_one_answers():
    sides = timeline([-3, 3] * 4, channels=2).conclude()
    assert [(side.channel, side.verdict) for side in sides] == [(0, "real"), (1, "fake")]
    assert worst(sides).channel == 1


@pytest.mark.parametrize("snr_db", [5, 15, 25])
def test_snr_of_bursts_in_known_noise(snr_db):
    rng = np.random.default_rng(0)
    bursts = rng.standard_normal(2**16) * (np.arange(2**16) // 2**12 % 4 == 0) * 2
    noisy = bursts + rng.standard_normal(2**16) * 10 ** (-snr_db / 20)
    assert measure(noisy.astype(np.float32))[0] == pytest.approx(snr_db, abs=2)


def test_bandwidth_of_a_telephone_line():
    noise = np.random.default_rng(0).standard_normal(2**15).astype(np.float32) * 0.1
    assert measure(noise)[1] == 8000
    assert measure(Channel.parse("mulaw")(noise))[1] == pytest.approx(4000, abs=300)
