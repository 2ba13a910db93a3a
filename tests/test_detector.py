"""The Python API, and the bundles that it loads."""

import inspect
import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soxr
from polarity import fake_voice, real_voice, save_model
from recordings import encoded, tone

import parakh
from parakh import Detector, ParakhError, Reason, Verdict
from parakh.bundles import SHIPPED

SECOND = 16_000
ROOT = Path(__file__).parents[1]


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model")


def test_a_file_an_array_and_integers_agree(model):
    detector, voice = Detector(model), fake_voice()
    from_file = detector.check(io.BytesIO(encoded(voice)))
    assert from_file.verdict == Verdict.FAKE
    integers = (voice * 32767).astype(np.int16)
    for samples in (voice, voice[:, None], voice.tolist(), integers, integers.tolist()):
        assert detector.check_samples(samples, SECOND).score == pytest.approx(
            from_file.score, abs=0.02
        )


@pytest.mark.parametrize("rate_hz", [8000, 44_100])
def test_samples_are_heard_at_their_own_rate_which_must_be_given(model, rate_hz):
    detector, samples = Detector(model), soxr.resample(fake_voice(), SECOND, rate_hz)
    from_file = detector.check(io.BytesIO(encoded(fake_voice(), "wav", "pcm_f32le", rate_hz)))
    assert detector.check_samples(samples, rate_hz) == replace(from_file, file=None)
    for method in (detector.check_samples, detector.stream):
        with pytest.raises(TypeError, match="rate_hz"):
            method(samples)


def test_threads_change_nothing(model):
    voice = np.concatenate([real_voice(), fake_voice()] * 4)
    one, many = (Detector(model, threads=n).check_samples(voice, SECOND) for n in (1, 4))
    assert one == many


@pytest.mark.parametrize("chunk", [160, 4001])
def test_a_stream_is_prompt_and_agrees_with_the_whole(model, chunk):
    detector, voice, sent = Detector(model), np.tile(fake_voice(), 2), []

    def chunks():
        for start in range(0, len(voice), chunk):
            sent.append((start + chunk) / SECOND)
            yield voice[start : start + chunk]

    live = [(segment, sent[-1]) for segment in detector.stream(chunks(), SECOND)]
    assert tuple(segment for segment, _ in live) == detector.check_samples(voice, SECOND).segments
    assert max(now_s - segment.start_s for segment, now_s in live) < 3.3


def test_two_sides_of_a_call(model):
    quiet = np.zeros_like(real_voice())
    call = np.stack([np.r_[real_voice(), quiet], np.r_[quiet, fake_voice()]], axis=1)
    result = Detector(model).check_samples(call, SECOND)
    assert [side.verdict for side in result.channels] == [Verdict.REAL, Verdict.FAKE]
    assert result.verdict == Verdict.FAKE
    assert Reason.SEPARATE_CHANNELS in result.reasons


@pytest.mark.parametrize("samples", [np.zeros(SECOND), tone(3), np.full(SECOND, np.nan)])
def test_no_speech_has_no_score(model, samples):
    result = Detector(model).check_samples(samples, SECOND)
    assert (result.verdict, result.score, result.segments) == (Verdict.NO_SPEECH, None, ())


def test_many_invalid_samples_prevent_a_verdict(model):
    voice = np.tile(fake_voice(), 2)
    voice[: 2 * SECOND : 100] = np.nan
    result = Detector(model).check_samples(voice, SECOND)
    assert result.verdict == Verdict.INCONCLUSIVE
    assert Reason.DAMAGED in result.reasons


@pytest.mark.parametrize(("voice", "verdict"), [(real_voice, "real"), (fake_voice, "fake")])
def test_a_channel_of_nan_leaves_the_other_its_verdict(model, voice, verdict):
    samples = np.stack([np.full_like(voice(), np.nan), voice()], axis=1)
    detector, file = Detector(model), io.BytesIO(encoded(samples, "wav", "pcm_f32le"))
    for result in (detector.check_samples(samples, SECOND), detector.check(file)):
        assert (result.verdict, result.reasons) == (verdict, (Reason.DAMAGED,))


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        ([], "no samples"),
        (["a"], "floats or signed integers"),
        ([[1.0], [1.0, 2.0]], "floats or signed integers"),
        (np.zeros((2, 2, 2)), "floats or signed integers"),
        (np.zeros((1, SECOND)), "samples.T"),
        (np.zeros((2, SECOND)), "samples.T"),
        (bytes(SECOND), "frombuffer"),
        ([2**20] * SECOND, "16-bit"),
    ],
    ids=range(8),
)
def test_unusable_arrays_are_told_what_to_pass(model, samples, words):
    with pytest.raises(ParakhError, match=words):
        Detector(model).check_samples(samples, SECOND)


def test_other_wrong_calls_are_told_what_to_pass(model):
    detector = Detector(model)
    with pytest.raises(ParakhError, match="BytesIO"):
        detector.check(encoded(tone(1)))
    with pytest.raises(ParakhError, match="whole number"):
        detector.check_samples(tone(1), "16000")
    with pytest.raises(ParakhError, match="frombuffer"):
        list(detector.stream([bytes(320)], 8000))


def edited(**changes):
    def edit(folder):
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | changes))

    return edit


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (edited(format=3), "newer Parakh"),
        (edited(kind="mouth"), "does not serve"),
        (edited(calibration={}), "calibration is damaged"),
        (edited(thresholds=None), "calibration is damaged"),
        (lambda folder: (folder / "config.json").write_text("[1"), "config.json is damaged"),
        (lambda folder: (folder / "model.onnx").write_bytes(b"x"), "checksum"),
        (lambda folder: (folder / "model.onnx").unlink(), "model.onnx: No such file"),
    ],
)
def test_a_damaged_bundle_is_refused_with_its_cause(model, damage, cause):
    damage(model)
    with pytest.raises(ParakhError, match=cause):
        Detector(model)


def test_the_shipped_bundles_fit_in_25_mb_and_have_cards():
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*")) <= 25e6
    cards = {card.parent.name for card in SHIPPED.glob("*/CARD.md")}
    assert cards == {"default", "lstm", "acoustic", "hybrid", "lipsync"}


def test_the_examples_of_the_python_page_run_without_heavy_imports():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    check = "import sys; assert not {'torch', 'scipy', 'cv2', 'pandas'} & set(sys.modules)"
    script = "\n".join([*blocks, check])
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.startswith("fake"), done.stderr
    assert done.returncode == 0, done.stderr


def test_public_classes_can_be_inspected():
    assert "sync" in inspect.signature(parakh.Result).parameters
    assert "detector" in inspect.signature(parakh.LiveCall).parameters
