"""The rules between the network's logits and the verdict, on logits that the tests choose."""

from dataclasses import replace

import numpy as np
import pytest
from scored import windows_of

from parakh import Reason, Verdict
from parakh.audio.activity import FRAME_S
from parakh.audio.degrade import Channel
from parakh.audio.quality import measure
from parakh.detection.calibration import (
    Calibration,
    Thresholds,
    probability,
    shifted_bar,
)
from parakh.detection.scorers import Conditions
from parakh.detection.sequence import SWITCH_COST, Segmentation
from parakh.detection.verdicts import Timeline, worst
from parakh.lab.bars import bars_reached

CALIBRATION = Calibration({"constant": 1}, {}, {"own_score": 1})
THRESHOLDS = Thresholds(
    -1, 1, 1, passage_fake_above=2, running_margin=0.5, running_passage_margin=1
)


def findings(windows, running=False, calibration=CALIBRATION):
    timeline = Timeline(calibration, THRESHOLDS)
    for window in windows:
        timeline.add(window)
    return timeline.conclude(running=running)


def judged(*parts, **about):
    """Each part is a logit and its seconds."""
    found = findings(windows_of(*parts, **about))
    [result] = found.channels
    return result, [(round(each.start_s), round(each.end_s)) for each in found.passages]


@pytest.mark.parametrize(
    ("logit", "verdict", "reasons", "passages"),
    [
        (-3, "real", (), []),
        (0.5, "inconclusive", ("weak_evidence",), []),
        (3, "fake", (), [(0, 6)]),
    ],
)
def test_the_score_decides(logit, verdict, reasons, passages):
    result, found = judged((logit, 6))
    assert (result.verdict, result.reasons, found) == (verdict, reasons, passages)
    assert result.probability_fake == pytest.approx(1 / (1 + np.exp(-result.score)), abs=1e-4)


def test_under_a_second_is_never_decided_but_has_a_score():
    result, _ = judged((6, 0.9))
    assert (result.verdict, result.reasons) == (Verdict.INCONCLUSIVE, (Reason.TOO_SHORT,))
    assert result.score > 1


@pytest.mark.parametrize(
    ("logit", "makers", "about", "named"),
    [
        (3, {"A": 3, "B": -3}, {}, "A"),
        (3, {"A": 1.5, "B": -3}, {}, None),  # 81%
        (3, {"A": 5, "B": 4}, {}, None),
        (3, {}, {}, None),
        (0.5, {"A": 5}, {}, None),
        (3, {"A": 5}, {"bandwidth_hz": 3900}, None),
    ],
)
def test_only_a_fake_in_clear_sound_resembles_a_maker(logit, makers, about, named):
    windows = [replace(window, makers=makers) for window in windows_of((logit, 6), **about)]
    assert findings(windows).channels[0].resembles == named


def test_the_real_side_of_a_call_has_no_say_in_the_maker():
    windows = [
        replace(window, makers={"A": 4 if window.logits.mean() > 0 else -9})
        for window in windows_of((-3, 20.48), (5, 6.144))
    ]
    assert findings(windows).channels[0].resembles == "A"


def test_calibration_undoes_a_shift_exactly_as_a_verdict_applies_it():
    for score, bar, by in np.random.default_rng(0).uniform(-4, 4, (2000, 3)):
        assert (score >= shifted_bar(bar, by, 1.5)) == (bars_reached(score, by, 1.5) >= bar)


@pytest.mark.parametrize(("music", "verdict"), [(0, "inconclusive"), (1, "fake")])
def test_the_bar_for_a_passage_moves_with_its_conditions(music, verdict):
    thresholds = replace(THRESHOLDS, passage_fake_above=4, passage_shifts={"music": -2})
    timeline = Timeline(CALIBRATION, thresholds)
    for window in windows_of((-3, 20), (3, 4), conditions=Conditions(music=music)):
        timeline.add(window)
    assert timeline.conclude().channels[0].verdict == verdict


@pytest.mark.parametrize(("real_s", "verdict"), [(10, "inconclusive"), (20, "fake")])
def test_a_passage_needs_more_in_a_clip_than_in_a_call(real_s, verdict):
    timeline = Timeline(CALIBRATION, replace(THRESHOLDS, clip_passage_margin=1))
    for window in windows_of((-3, real_s), (3, 4)):
        timeline.add(window)
    assert timeline.conclude().channels[0].verdict == verdict


@pytest.mark.parametrize(("logit", "verdict"), [(0.8, "inconclusive"), (-0.5, "real")])
def test_real_is_withheld_where_a_part_leans_synthetic_however_weakly(logit, verdict):
    timeline = Timeline(CALIBRATION, replace(THRESHOLDS, passage_real_below=-1.2))
    for window in windows_of((-3, 20), (logit, 4), (-3, 4)):
        timeline.add(window)
    found = timeline.conclude()
    assert (found.channels[0].verdict, found.passages) == (verdict, [])


def test_the_strongest_runs_are_kept_as_a_long_recording_goes_on():
    logits = np.random.default_rng(0).uniform(2, 4, 60)
    segmentation = Segmentation()
    for window in windows_of(*(part for logit in logits for part in ((-3, 3), (logit, 3)))):
        segmentation = segmentation.adding(window, CALIBRATION)
    strongest = segmentation.concluded().strongest(CALIBRATION)
    assert [run.logit for run in strongest] == pytest.approx(sorted(logits)[:-33:-1])


def test_no_logit_gives_certainty():
    assert judged((1e6, 2))[0].probability_fake == probability(7) == 0.9991


@pytest.mark.parametrize(
    ("about", "reasons"),
    [
        ({"snr_db": 5, "bandwidth_hz": 3800}, ("noisy", "narrow_band")),
        ({"conditions": Conditions(music=0.7)}, ("background_music",)),
        ({"conditions": Conditions(reverberation=0.9, retiming=1)}, ("reverberant", "processed")),
    ],
)
def test_poor_sound_is_named(about, reasons):
    assert judged((-3, 2), **about)[0].reasons == reasons


def test_scores_shrink_where_the_network_hears_badly():
    doubting = replace(CALIBRATION, slopes={"constant": 1, "music": -0.8})
    clear, masked = (
        findings(windows_of((-3, 4), conditions=Conditions(music)), calibration=doubting).channels[
            0
        ]
        for music in (0, 1)
    )
    assert (clear.verdict, masked.verdict) == (Verdict.REAL, Verdict.INCONCLUSIVE)


def test_a_synthetic_passage_is_found_and_placed_to_the_frame():
    found = findings(windows_of((-3, 20.8), (3, 4), (-3, 35)))
    [result], [passage] = found.channels, found.passages
    assert (result.verdict, result.reasons) == (Verdict.FAKE, (Reason.PARTLY_SYNTHETIC,))
    assert (passage.start_s, passage.end_s) == pytest.approx((20.8, 24.8))
    assert [round(s.start_s) for s in found.segments if s.verdict == Verdict.FAKE] == [20, 23]


def test_every_cloned_turn_of_a_call_is_listed():
    result, passages = judged(*[(-4, 4), (3, 4)] * 3)
    assert (result.verdict, passages) == (Verdict.FAKE, [(4, 8), (12, 16), (20, 24)])


def test_more_synthetic_speech_never_weakens_the_verdict():
    scores = [
        judged((-4, 40), (2.5, seconds), (-4, 10))[0].score for seconds in (2, 4, 12, 40, 200)
    ]
    assert np.diff(scores).min() > -1e-3 and min(scores) > 2


def test_two_real_voices_that_differ_are_no_splice_however_long_they_talk():
    assert judged(*[(-6, 8), (0.5, 4)] * 30)[0].verdict == Verdict.REAL


def test_the_same_passage_proves_less_in_an_hour_but_still_withholds_real():
    result, passages = judged((-3, 1800), (3, 4), (-3, 1800))
    assert (result.verdict, result.reasons) == (Verdict.INCONCLUSIVE, (Reason.SUSPECT_PASSAGE,))
    assert passages == [(1800, 1804)]


def test_standing_out_is_not_enough_while_the_passage_sounds_real():
    assert judged((-20, 20), (-1, 4), (-20, 36))[0].verdict == Verdict.REAL


@pytest.mark.parametrize(
    ("parts", "so_far"),
    [
        ([(1.2, 4)], "inconclusive"),
        ([(1.7, 4)], "fake"),
        ([(-3, 8), (2.8, 4)], "inconclusive"),
        ([(-3, 8), (3.5, 4)], "fake"),
    ],
)
def test_in_a_call_that_goes_on_each_reading_needs_its_own_margin(parts, so_far):
    windows = windows_of(*parts)
    verdicts = [findings(windows, running).channels[0].verdict for running in (True, False)]
    assert verdicts == [so_far, Verdict.FAKE]


def test_a_long_pause_ends_a_passage():
    later = [replace(w, first_frame=w.first_frame + 250) for w in windows_of((3, 4))]
    passages = findings(windows_of((3, 4)) + later).passages
    assert [(each.start_s, each.end_s) for each in passages] == [(0, 4), (8, 12)]


def test_each_side_of_a_call_is_judged_and_the_worse_one_answers():
    sides = findings(windows_of((-3, 4)) + windows_of((3, 4), channel=1)).channels
    assert [(side.channel, side.verdict) for side in sides] == [(0, "real"), (1, "fake")]
    assert worst(sides).channel == 1


@pytest.mark.parametrize("seed", range(20))
def test_the_live_search_finds_the_path_that_a_full_viterbi_does(seed):
    rng = np.random.default_rng(seed)
    logits = np.clip(np.repeat(rng.normal(0, 2, 30), 20) + rng.normal(0, 1, 600), -4, 4)
    best, came_from = np.zeros(2), []
    for evidence in logits * FRAME_S:
        options = best[None, :] - SWITCH_COST * (1 - np.eye(2))
        came_from.append(options.argmax(axis=1))
        best = options.max(axis=1) + np.array([0, evidence])
    path = [best.argmax()]
    for step in came_from[:0:-1]:
        path.append(step[path[-1]])
    segmentation, found = Segmentation(), np.zeros(600, int)
    for window in windows_of(*[(logit, FRAME_S) for logit in logits]):
        segmentation = segmentation.adding(window, CALIBRATION)
    for run in segmentation.concluded().synthetic:
        found[round(run.start_s / FRAME_S) : round(run.end_s / FRAME_S)] = 1
    assert found.tolist() == path[::-1]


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
