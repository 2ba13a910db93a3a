"""Training from end to end on a few clips. The default recipe downloads Whisper once."""

import json

import pytest
import torch
from polarity import fake_voice, real_voice
from recordings import encoded, spoken

from parakh import Detector, ParakhError
from parakh.audio.degrade import Channel
from parakh.lab.manifest import Clip, read_manifest
from parakh.training import fit_phase
from parakh.training.recipes import Job, train
from parakh.training.store import Store


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("clips")
    for label, channel in (("real", "noise:5"), ("fake", "lowpass:1000")):
        (root / label).mkdir()
        for number in range(10):
            samples = Channel.parse(channel)(spoken()[number * 2000 :][:32_000])
            (root / label / f"{number}.wav").write_bytes(encoded(samples))
    (root / "real/broken.wav").write_bytes(b"")
    return root


def test_the_command_trains_an_lstm_that_check_loads(folder, tmp_path, run_parakh):
    done = run_parakh("train", folder, "--recipe", "lstm", "--out", tmp_path / "mine")
    assert "Left out 1 " in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    made = {path.name for path in (tmp_path / "mine").iterdir()}
    assert made == {"model.onnx", "config.json", "CARD.md", "loss.png"}
    clips = folder / "real/0.wav", folder / "fake/0.wav"
    checked = run_parakh("check", *clips, "--json", "--workers", 1, "--model", tmp_path / "mine")
    assert [json.loads(line)["verdict"] for line in checked.stdout.splitlines()] == ["real", "fake"]


def test_the_default_recipe_makes_a_calibrated_bundle(folder, tmp_path):
    trained = train(
        "default", Job([read_manifest(folder)], tmp_path / "work", 12), tmp_path / "out"
    )
    assert len(trained.trained_on) == 16
    detector = Detector(tmp_path / "out")
    assert detector.check(folder / "fake/0.wav").score > detector.check(folder / "real/0.wav").score


def test_a_used_folder_and_leaking_calibration_clips_are_refused(folder, tmp_path):
    clips = read_manifest(folder)
    with pytest.raises(ParakhError, match="not empty"):
        train("lstm", Job([clips], tmp_path), folder)
    with pytest.raises(ParakhError, match="among the training clips"):
        train("default", Job([clips], tmp_path / "work", calibration=clips[:1]), tmp_path / "out")


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fit_phase, "STEPS_A_CHECKPOINT", 2)
    monkeypatch.setattr(fit_phase, "PAIRS", 1)
    monkeypatch.setattr(fit_phase, "best_device", lambda: torch.device("cpu"))
    store = Store([Clip("a", "real"), Clip("b", "fake")], [real_voice(), fake_voice()], [])
    ran = []

    def run(name, stop_at=None):
        def track(steps, description):
            for step in steps:
                if step == stop_at:
                    raise KeyboardInterrupt
                ran.append(step)
                yield step

        return fit_phase.fit_phase(store, store, [], 5, tmp_path / name, track)[0].state_dict()

    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_at=4)
    resumed = run("broken")
    assert ran == [1, 2, 3, 3, 4, 5]
    torch.testing.assert_close(resumed, run("whole"))
