"""`parakh check` as a user runs it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recordings import RATE_HZ, all_different, encoded, spoken, tone

from parakh.cli.verdicts import show_result

CHECK = [sys.executable, "-m", "parakh", "check"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
LOSSLESS = {
    "channels-in-antiphase.flac",
    "float.WAV",
    "long-silence-first.flac",
    "streamed-header.wav",
    "studio-96k-24bit.flac",
    "very-quiet.flac",
}


def by_path(text):
    records = [json.loads(line) for line in text.splitlines()]
    assert len({record["path"] for record in records}) == len(records)
    return {record["path"]: record for record in records}


@pytest.fixture(scope="module")
def formats(shared, run_parakh):
    done = run_parakh("check", "--json", shared / "formats")
    assert done.returncode == 1
    results = {}
    for path, result in by_path(done.stdout).items():
        results.setdefault(Path(path).parent.name, {})[Path(path).name] = result
    return results


@pytest.mark.parametrize(("label", "opposite"), [("real", "fake"), ("fake", "real")])
def test_every_form_gets_its_originals_answer(formats, label, opposite):
    results = formats[label]
    original = next(result for name, result in results.items() if name.startswith("original"))
    assert original["verdict"] == label
    for name, result in results.items():
        assert result["verdict"] not in (opposite, "error", "no_speech"), name
        if name in LOSSLESS:
            assert result["verdict"] == original["verdict"], name
            assert abs(result["probability_fake"] - original["probability_fake"]) < 0.1, name


def test_music_and_silence_are_not_speech(formats):
    assert {(r["verdict"], r["score"]) for r in formats["not-speech"].values()} == {
        ("no_speech", None)
    }


def test_broken_files_name_their_cause(formats):
    assert {name: result["error"]["code"] for name, result in formats["broken"].items()} == {
        "download-cut-short.m4a": "damaged",
        "empty.wav": "empty",
        "header-only.wav": "empty",
        "video-without-sound.mp4": "no_sound",
        "web-page.mp3": "web_page",
    }


def test_json_has_a_line_for_each_path_as_it_was_given(tmp_path, run_parakh):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/notes.txt").touch()
    names = ["./in/आवाज़.wav", "-dash", os.fsdecode(b"./in/\xff.wav")]
    for name in names:
        (tmp_path / name).write_bytes(encoded(spoken()))
    done = run_parakh("check", "--json", "--", "./in", "-dash", "absent", cwd=tmp_path)
    results = by_path(done.stdout)
    assert done.returncode == 1
    assert set(results) == {*names, "absent"}
    assert len({results[name]["score"] for name in names}) == 1
    assert results["absent"]["error"]["code"] == "not_found"
    assert results["absent"].keys() == results["-dash"].keys()
    assert "notes.txt" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [[], ["a.wav", "--model", "absent"], ["-", "a.wav"], ["a.wav", "--workers", "0"], ["."]],
)
def test_a_wrong_call_ends_with_status_2(tmp_path, run_parakh, arguments):
    done = run_parakh("check", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_terminal_shows_where_and_why_and_a_name_stays_text(capsys):
    def segment(start_s, verdict):
        return {"start_s": start_s, "end_s": start_s + 10, "verdict": verdict, "channel": 0}

    show_result(
        dict.fromkeys(["channels", "sync", "evidence"])
        | {
            "path": "[red]x\x1b[2J\n.wav",
            "verdict": "fake",
            "probability_fake": 0.9999,
            "duration_s": 48,
            "segments": [segment(0, "real"), segment(20, "fake"), segment(30, "fake")],
            "passages": [{"start_s": 20, "end_s": 40, "score": 5, "channel": 0}],
            "synthetic_s": 20,
            "resembles": "Maker\x1b",
            "reasons": ["partly_synthetic"],
        },
        config={},
    )
    title, strip, where, who, why = capsys.readouterr().out.splitlines()
    assert title == r"[red]x\x1b[2J\n.wav: FAKE (probability of fake >99%)"
    assert f"[{'=' * 10}{'.' * 10}{'#' * 20}{'.' * 8}] 0:48" in strip
    assert "0:20-0:40" in where
    assert r"resembles voices made by Maker\x1b." in who
    assert "Part of the recording" in why


def test_a_pipe_gives_segments_before_it_ends_and_agrees_with_the_file(tmp_path, run_parakh):
    data = encoded(np.tile(spoken(), 2))
    (tmp_path / "a.wav").write_bytes(data)
    whole = json.loads(run_parakh("check", "--json", tmp_path / "a.wav").stdout)
    sent = 2 * round((whole["segments"][0]["start_s"] + 3) * RATE_HZ)
    with subprocess.Popen([*CHECK, "--json", "-"], stdin=subprocess.PIPE, **PIPES) as process:
        process.stdin.write(data[:sent])
        process.stdin.flush()
        first = json.loads(process.stdout.readline())
        last = json.loads(process.communicate(data[sent:])[0].splitlines()[-1])
    assert first["probability_fake"] == whole["segments"][0]["probability_fake"]
    assert last == whole | {"path": "-"}


@pytest.fixture
def many(tmp_path):
    for number, data in enumerate(all_different(tone(1), 400)):
        (tmp_path / f"{number}.wav").write_bytes(data)
    return tmp_path


@pytest.mark.parametrize("ending", ["ctrl-c", "terminate", "closed pipe"])
def test_an_interruption_ends_in_silence(many, ending):
    with subprocess.Popen([*CHECK, "--json", many], start_new_session=True, **PIPES) as process:
        process.stdout.readline()
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "terminate":
            process.terminate()
        else:
            process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == (1 if ending == "closed pipe" else 130)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_is_one_line(many, run_parakh):
    with Path("/dev/full").open("w") as full:
        done = run_parakh("check", many / "0.wav", stdout=full)
    assert (done.returncode, done.stderr) == (1, "parakh: No space left on device.\n")


def test_help_loads_nothing_heavy(run_parakh):
    done = run_parakh("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "av", "onnxruntime", "flask", "rich"}
    everyday, research = done.stdout.partition("Everyday commands:")[2].split("Research commands:")
    assert everyday.split()[0] == "check"
    assert "  evaluate " in research and "  evaluate " not in everyday
