"""The calibrator and the spliced recordings, on scores whose true odds are known."""

import numpy as np
import pytest
from scipy.stats import norm
from scored import windows_of

from parakh.audio.spans import Span
from parakh.detection.calibration import SHIFT_TERMS, bounded, read_settings
from parakh.detection.scorers import Conditions, Pooled
from parakh.lab import measure
from parakh.lab.bars import Row, most_decisive
from parakh.lab.calibrate import calibrate
from parakh.lab.clips import Clip
from parakh.lab.doubts import doubted_clips
from parakh.lab.splices import SCENARIOS, Cast, Splice, Voice, compose, overlap
from parakh.lab.trials import Trial


@pytest.fixture(scope="module")
def trials():
    """Logits at ±1 with unit spread, whose true log likelihood ratio is twice the logit.

    Under music they lean real, and say half as much.
    """
    rng, made = np.random.default_rng(0), []
    for number in range(4000):
        is_fake, music = number % 3 == 0, number % 7 < 3  # uneven, which must not tilt the score
        clip = Clip(str(number), "fake" if is_fake else "real", source=str(number % 20))
        logit = rng.normal((1 if is_fake else -1) / (1 + music)) - music
        windows = windows_of((logit, 2), conditions=Conditions(music))
        made.append(Trial(clip, "music" if music else "clean", windows))
    return made


def test_the_true_likelihood_ratio_is_recovered_in_each_condition(trials):
    calibration, _ = read_settings(calibrate(trials), triage=False)
    for logit in (-1, 0, 1):
        clean, music = (
            calibration.score(Pooled.of(2, logit, 30, 8000, Conditions(m))) for m in (0, 1)
        )
        assert (clean, music) == pytest.approx((bounded(2 * logit), bounded(logit + 1)), abs=0.3)


def test_error_limits_hold_on_unseen_sources_and_triage_trades_them(trials):
    folds = measure.folds_of([trial.clip for trial in trials])
    left_out = measure.left_out_settings(trials, (), folds)
    standard, triage = (
        measure.error_rates(
            [(t, measure.judge(t, left_out[folds[t.clip.group]], triage)) for t in trials]
        )
        for triage in (False, True)
    )
    assert standard["clean"]["eer"]["value"] == pytest.approx(0.1587, abs=0.025)
    for channel, alarms, misses in (("clean", 0.01, 0.03), ("music", 0.02, 0.05)):
        assert standard[channel]["real_called_fake"]["value"] <= alarms
        assert standard[channel]["fake_called_real"]["value"] <= misses
    assert triage["clean"]["real_called_fake"]["value"] > 0.02
    assert triage["clean"]["fakes_caught"]["count"] > standard["clean"]["fakes_caught"]["count"]


def test_the_bar_for_fake_does_not_hang_on_the_highest_few_real_clips(trials):
    real = [trial for trial in trials if trial.channel == "clean" and not trial.clip.is_fake]
    highest = {t.clip for t in sorted(real, key=lambda t: t.windows[0].logits[0])[-12:]}
    bars = [
        calibrate(each)["thresholds"]["standard"]["fake_above"]
        for each in (trials, [trial for trial in trials if trial.clip not in highest])
    ]
    true_bar = bounded(2 * (norm.isf(0.006) - 1))
    assert bars == pytest.approx([true_bar, true_bar], abs=0.2)


def test_joins_of_real_voices_set_the_bar_for_passages(trials):
    def joined(count, seed):
        rng = np.random.default_rng(seed)
        for number in range(count):
            label, guest = ("fake", 3.5) if number % 2 else ("real", 0)
            windows = windows_of((-2, 6), (rng.normal(guest), 4), (-2, 6))
            yield Trial(Clip(str(number), label, source="s", origin=label), "clean", windows)

    settings, unseen = calibrate(trials, list(joined(800, 0))), list(joined(800, 1))
    spans = {
        trial.clip: Splice([Span(6, 10)] * trial.clip.is_fake, frozenset()) for trial in unseen
    }
    rates = measure.splice_rates([(t, measure.judge(t, settings)) for t in unseen], spans)
    assert rates["real"]["clean"]["fake"]["value"] <= 0.02
    assert rates["fake"]["clean"]["placed"]["value"] > 0.7


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_spliced_recording_is_synthetic_just_where_it_says(scenario):
    person, machine = (
        Voice("a", {Clip(label, label): np.full(50_000, sign, np.float32)})
        for label, sign in (("real", 1), ("fake", -1))
    )
    cast = Cast([person, person], [machine], [person])
    samples, (spans, _) = compose(SCENARIOS[scenario], cast, np.random.default_rng(0))
    edges = np.flatnonzero(np.diff(np.r_[0, samples < 0, 0])) / 16_000
    assert edges.tolist() == [time_s for span in spans for time_s in (span.start_s, span.end_s)]
    assert bool(spans) == ("real" not in scenario)


def test_a_part_knows_the_clips_that_are_heard_in_it():
    clips = [Clip(str(number), "real") for number in range(5)]
    tones = {clip: np.sin(np.arange(32_000) * (n + 1) * np.pi / 8) for n, clip in enumerate(clips)}
    say = Voice("a", tones).speaking(np.random.default_rng(0))
    for part in (say(3) for _ in range(5)):  # and round again
        powers = np.abs(np.fft.rfft(part.samples.reshape(-1, 16))).max(0)[1:6]
        assert part.clips == {
            clip for clip, power in zip(clips, powers, strict=True) if power > 0.01
        }


def test_a_wrong_label_does_not_put_the_bar_over_every_passage(trials):
    wrong = Trial(Clip("wrong", "real", source="s"), "clean", windows_of((5, 2)))

    def verdict_on_a_passage(parts):
        rng, joins = np.random.default_rng(0), []
        for number in range(800):
            label, is_spoilt = "fake" if number % 2 else "real", number % 20 == 0
            guest = rng.normal(3.5 * (label == "fake" or is_spoilt))
            clip, windows = Clip(str(number), label), windows_of((-2, 6), (guest, 4), (-2, 6))
            joins.append(Trial(clip, "clean", windows, frozenset(parts * is_spoilt)))
        settings = calibrate([*trials, wrong], joins)
        passage = Trial(clip, "clean", windows_of((-2, 12), (3.5, 4), (-2, 12)))
        return measure.outcome(measure.judge(passage, settings))[1]

    assert verdict_on_a_passage([wrong.clip]) == "fake"
    assert verdict_on_a_passage([]) == "inconclusive"


def test_a_weak_model_may_doubt_only_one_real_clip_in_a_hundred(trials):
    calibration, _ = read_settings(calibrate(trials), triage=False)
    real = [t for t in trials if t.channel == "clean" and not t.clip.is_fake]
    real.sort(key=lambda trial: -trial.windows[0].logits[0])
    assert doubted_clips(trials, calibration) == [t.clip for t in real[: len(real) // 100]]
    modest = [t for t in trials if t.clip.is_fake or t.windows[0].logits[0] < 0.5]
    assert doubted_clips(modest, calibration) == []


def test_overlap_is_intersection_over_union():
    assert overlap([Span(0, 2), Span(3, 5)], [Span(1, 4)]) == 2 / 5


def test_poor_sound_may_use_its_own_share_of_false_alarms():
    rng, made = np.random.default_rng(0), []
    for number in range(6000):
        is_fake, noise = number % 2, number % 4 < 2
        # In clear sound a few real voices pass for synthetic. Noise hides what misleads.
        centre = 1 if is_fake or (not noise and rng.random() < 0.02) else -1
        windows = windows_of(
            (rng.normal(centre * (2.5 - 1.5 * noise)), 2), conditions=Conditions(0, noise)
        )
        clip = Clip(str(number), "fake" if is_fake else "real", source=str(number % 21))
        made.append(Trial(clip, "noise" if noise else "clean", windows))
    settings = calibrate(made)
    plain = {"thresholds": {"standard": settings["thresholds"]["standard"] | {"fake_shifts": {}}}}
    shifted, fixed = (
        measure.error_rates([(t, measure.judge(t, each)) for t in made])
        for each in (settings, settings | plain)
    )
    assert shifted["clean"] == fixed["clean"]
    assert shifted["noise"]["real_called_fake"]["value"] <= 0.02
    assert (
        shifted["noise"]["fakes_caught"]["value"] > fixed["noise"]["fakes_caught"]["value"] + 0.15
    )


def test_shifts_deepen_until_poor_sound_reaches_its_limit_and_no_further():
    def row(centre, coding):
        scores = centre + norm.ppf(np.linspace(0, 1, 1002)[1:-1])
        terms = [coding * (name in ("coding", "worst")) for name in SHIFT_TERMS]
        return Row(scores, np.tile(terms, (1000, 1)), np.ones(1000), 0.01)

    # Coding lowers every score by 1.5, of which the first shifts make up for a fifth.
    real, fake = [row(2, 0), row(0.5, 1)], [row(5, 0), row(3.5, 1)]
    shifts = most_decisive({"coding": -0.3, "worst": 0}, real, fake)
    assert sum(shifts.values()) == pytest.approx(-1.5, abs=0.05)
