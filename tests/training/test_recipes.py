"""Training from end to end on a few clips."""

import json
from dataclasses import replace

import pytest
import torch
from polarity import fake_voice, real_voice
from recordings import encoded, spoken

from parakh import Detector, ParakhError
from parakh.audio.degrade import Acoustics, Channel
from parakh.batch.run import Run
from parakh.lab.manifest import Clip, read_manifest
from parakh.training.data.sampler import Sampler
from parakh.training.data.store import stored
from parakh.training.recipes.default import fit
from parakh.training.recipes.default.losses import correcting_loss
from parakh.training.recipes.default.network import FrameNetwork, Outputs
from parakh.training.recipes.job import Job
from parakh.training.train import train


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


def test_the_default_recipe_makes_a_bundle_that_can_be_fine_tuned(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "PAIRS", 4)
    job = Job([read_manifest(folder)], tmp_path / "work", 30, run=Run(workers=1))
    trained = train("default", job, tmp_path / "out")
    assert len(trained.trained_on) == 16
    first = Detector(tmp_path / "out")
    train("default", replace(job, steps=2, start=first.bundle), tmp_path / "tuned")
    tuned = Detector(tmp_path / "tuned")
    for detector in (first, tuned):
        fake, real = (detector.check(folder / label / "0.wav").score for label in ("fake", "real"))
        assert fake > real
    assert tuned.bundle.graph != first.bundle.graph
    assert tuned.bundle.config["thresholds"] == first.bundle.config["thresholds"]
    assert tuned.bundle.config["training"]["from"]["sha256"] == first.info.sha256
    (tmp_path / "out/weights.npz").unlink()
    with pytest.raises(ParakhError, match=r"no weights\.npz"):
        train("default", replace(job, start=first.bundle), tmp_path / "other")


@pytest.mark.parametrize(
    ("label", "start", "push"), [(1, -2, 1), (1, 5, 0), (0, 2, -1), (0, -1, 0), (0, -6, 0)]
)
def test_fine_tuning_moves_only_the_scores_that_fall_short(label, start, push):
    logits = torch.full((1, 8), float(start), requires_grad=True)
    outputs = Outputs(logits, torch.ones(1, 8), None, None, None)
    correcting_loss(outputs, torch.full((1, 8), float(label)), logits.detach()).backward()
    assert -logits.grad.sum().sign() == push


def test_a_used_folder_and_leaking_calibration_clips_are_refused(folder, tmp_path):
    clips = read_manifest(folder)
    with pytest.raises(ParakhError, match="not empty"):
        train("lstm", Job([clips], tmp_path), folder)
    with pytest.raises(ParakhError, match="among the training clips"):
        train("default", Job([clips], tmp_path / "work", calibration=clips[:1]), tmp_path / "out")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Trains under a name, and notes each step in `run.steps`."""
    monkeypatch.setattr(fit, "STEPS_A_CHECKPOINT", 2)
    monkeypatch.setattr(fit, "PAIRS", 1)
    monkeypatch.setattr(fit, "best_device", lambda: torch.device("cpu"))
    clips = [Clip("a", "real"), Clip("b", "fake")]
    store = stored(tmp_path / "store", clips, lambda: [real_voice(), fake_voice()])
    batches = fit.Batches(Sampler(store, None, Acoustics()), easing_in=True)

    def run(name, steps, stop_at=None):
        def track(numbers, description):
            for step in numbers:
                if step == stop_at:
                    raise KeyboardInterrupt
                run.steps.append(step)
                yield step

        torch.manual_seed(0)
        network = FrameNetwork()
        fit.fit_network(network, batches, batches, steps, tmp_path / name, track)
        return network.state_dict()

    run.steps = []
    return run


def test_an_interrupted_run_ends_with_the_same_weights(run):
    with pytest.raises(KeyboardInterrupt):
        run("broken", 6, stop_at=4)
    resumed = run("broken", 6)
    assert run.steps == [1, 2, 3, 3, 4, 5, 6]
    torch.testing.assert_close(resumed, run("whole", 6))


def test_a_longer_run_repeats_no_step(run):
    run("growing", 6)
    run("growing", 8)
    assert run.steps == [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("step", "share"), [(50, 0.5), (7000, 1), (28000, 0.5), (112000, 0.125), (135758, 0)]
)
def test_the_rate_warms_up_slows_and_cools(step, share):
    assert fit.rate_share(step, 135758) == pytest.approx(share, abs=1e-3)
