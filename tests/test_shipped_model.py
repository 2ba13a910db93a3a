"""The shipped weights on real speech: accuracy, and the shortcuts that they must not take."""

import io

import numpy as np
import pytest
from recordings import encoded

import parakh
from parakh import Detector, Verdict
from parakh.audio.degrade import Channel
from parakh.audio.passages import read_mono
from parakh.bundles import SHIPPED
from parakh.lab.manifest import INDIC, read_manifest
from parakh.lab.metrics import eer

# Each with the most that it may move the mean probability.
HARMLESS = {
    "quieter": (lambda samples: samples * 0.01, 0.005),
    "silence around": (lambda samples: np.pad(samples, 50_000), 0.05),
    "saved again": (lambda s: read_mono(io.BytesIO(encoded(s, "flac", "flac", 44_100))), 0.02),
    "mildly denoised": (Channel.parse("denoise:6"), 0.08),
}


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def dev(shared):
    return read_manifest(shared / "corpus/dev.csv")


@pytest.mark.parametrize(
    ("name", "verdict", "score"), [("real", "real", -3.1), ("synthetic", "fake", 4.95)]
)
def test_the_samples(name, verdict, score):
    result = parakh.check(SHIPPED.parent / "samples" / f"{name}.opus")
    assert (result.verdict, result.score) == (verdict, pytest.approx(score, abs=0.15))


@pytest.mark.parametrize(
    ("is_indic", "most_eer", "most_alarms", "most_misses"),
    [(True, 0.02, 0, 0.011), (False, 0.11, 0.03, 0.03)],
)
def test_errors_on_dev(detector, dev, is_indic, most_eer, most_alarms, most_misses):
    clips = [clip for clip in dev if (clip.language in INDIC) == is_indic]
    results = [detector.check(clip.path) for clip in clips]
    is_fake = np.array([clip.is_fake for clip in clips])
    verdicts = np.array([result.verdict for result in results])
    assert eer([result.score or 0 for result in results], is_fake) <= most_eer
    assert np.mean(verdicts[~is_fake] == "fake") <= most_alarms
    assert np.mean(verdicts[is_fake] == "real") <= most_misses
    assert np.mean(verdicts[is_fake] == "fake") >= 0.5


def test_the_published_rates_keep_their_limits(detector):
    for channel, rates in detector.bundle.config["error_rates"].items():
        most_alarms, most_misses = (0.01, 0.03) if channel == "clean" else (0.02, 0.05)
        assert rates["real_called_fake"]["value"] <= most_alarms, channel
        assert rates["fake_called_real"]["value"] <= most_misses, channel


@pytest.mark.parametrize("change", HARMLESS)
def test_harmless_changes_leave_verdicts_alone(detector, dev, change):
    apply, most_moved = HARMLESS[change]
    clips = [clip for clip in dev if change != "mildly denoised" or not clip.is_fake]
    moves = []
    for clip in clips[:: len(clips) // 24]:
        samples = read_mono(clip.path)
        before, after = (detector.check_samples(x, 16_000) for x in (samples, apply(samples)))
        assert {before.verdict, after.verdict} != {Verdict.REAL, Verdict.FAKE}, clip.path
        moves.append(abs(before.probability_fake - after.probability_fake))
    assert np.mean(moves) < most_moved


def test_the_reference_model_gives_one_raw_segment():
    result = Detector("lstm").check(SHIPPED.parent / "samples/real.opus")
    assert result.reasons == ("reference_model",)
    assert [(segment.start_s, segment.end_s) for segment in result.segments] == [(0, 2)]
    assert result.verdict == ("fake" if result.score > 0 else "real")
