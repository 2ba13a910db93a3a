import json

import numpy as np
import pytest
from recordings import encoded, spoken, tone
from sklearn import metrics as reference

from parakh.lab.evaluation import VERDICTS, Scores, evaluate
from parakh.lab.manifest import Clip


def evaluated(scores, is_fake, **columns):
    clips = [
        Clip(str(i), "fake" if fake else "real", **{k: str(v[i]) for k, v in columns.items()})
        for i, fake in enumerate(is_fake)
    ]
    names = np.select(
        [np.isnan(scores), scores > 1, scores < -1], ["error", "fake", "real"], "inconclusive"
    )
    return evaluate(clips, Scores(scores, np.array([VERDICTS.index(name) for name in names])))


def test_figures_agree_with_scikit_learn():
    is_fake = np.arange(200) % 3 == 0
    scores = np.random.default_rng(0).normal(2 * is_fake - 1)
    figures = evaluated(scores, is_fake).overall.metrics
    for name in ("accuracy", "precision", "recall", "f1"):
        expected = getattr(reference, f"{name}_score")(is_fake, scores > 0)
        assert figures[name].value == pytest.approx(expected, abs=1e-6)
    assert figures["decided"].value == pytest.approx(np.mean(np.abs(scores) > 1))
    assert all(figure.low < figure.value < figure.high for figure in figures.values())


def test_failed_and_undecided_clips_stay_in_the_figures():
    overall = evaluated(np.array([-5, 0.5, 5, np.nan]), [False, False, True, True]).overall
    assert overall.confusion["real"]["inconclusive"] == overall.confusion["fake"]["error"] == 1
    assert overall.metrics["accuracy"].value == overall.metrics["decided"].value == 0.5
    assert overall.metrics["real_called_fake"].value == 0
    assert overall.metrics["real_called_fake"].high > 0.6


def test_slices_pool_indic_and_rank_a_generator_against_real_clips():
    evaluation = evaluated(
        np.array([-2.0, -3, 4, -5]),
        [False, False, True, True],
        language=["hi", "en", "bn", "en"],
        generator=["human", "", "caught", "missed"],
    )
    assert (evaluation.indic.real, evaluation.indic.fake) == (1, 1)
    assert evaluation.by["language"]["hi"].metrics["eer"] is None
    eers = {name: one.metrics["eer"].value for name, one in evaluation.by["generator"].items()}
    assert eers == {"caught": 0, "missed": 1}


def test_intervals_widen_when_errors_go_by_speaker():
    speakers = np.arange(400) // 40
    is_fake, scores = speakers % 2 == 0, np.where(speakers % 2 == (speakers < 2), 3.0, -3.0)
    apart = evaluated(scores, is_fake).overall.metrics["accuracy"]
    grouped = evaluated(scores, is_fake, speaker=speakers).overall.metrics["accuracy"]
    assert grouped.high - grouped.low > 4 * (apart.high - apart.low)


def test_the_command_writes_figures_and_plots_and_resumes(tmp_path, run_parakh):
    (tmp_path / "a.wav").write_bytes(encoded(spoken()))
    (tmp_path / "b.wav").write_bytes(encoded(tone(1)))
    manifest, out = tmp_path / "m.csv", tmp_path / "out"
    manifest.write_text("path,label,language\na.wav,fake,hi\nb.wav,real,hi\nabsent.wav,real,en\n")
    arguments = ["evaluate", manifest, "--channels", "mulaw", "--out", out, "--workers", 1]

    table = run_parakh(*arguments)
    again = run_parakh(*arguments, "--json")

    assert table.returncode == again.returncode == 1
    assert all(word in table.stdout for word in ("minDCF", "Indic", "mulaw", "no_speech"))
    assert "already holds 2" in again.stderr
    summary = json.loads(again.stdout)
    assert summary == json.loads((out / "evaluation.json").read_text())
    assert [failure["code"] for failure in summary["failures"]] == ["not_found"]
    assert summary["conditions"]["mulaw"]["overall"]["confusion"]["real"]["no_speech"] == 1
    assert {plot.stem for plot in out.glob("*.png")} == {"confusion", "det", "calibration"}
