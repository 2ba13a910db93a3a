"""`--out` leaves every file exactly once, whatever happened to the runs before."""

import json
import subprocess
import sys

import psutil
import pytest
from recordings import encoded, tone

from parakh.batch.journal import Journal, to_line
from parakh.errors import ParakhError


def paths_in(file):
    return sorted(json.loads(line)["path"] for line in file.read_text().splitlines())


@pytest.fixture
def journal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    journal = Journal(tmp_path / "results.jsonl", "model one")
    for name in "abc":
        (tmp_path / name).write_text(name)
        journal.append(to_line({"path": name, "stamp": journal.stamp(name)}))
    return journal


def resumed(journal, paths="abc"):
    reused = []
    done = journal.resume(list(paths), reused.append)
    assert sorted(record["path"] for record in reused) == sorted(done)
    return "".join(sorted(done))


@pytest.mark.parametrize("tail", ["{", '{"path": "d", "sco', "\0\0\0", "\n\n"])
def test_a_half_written_line_is_dropped(journal, tail):
    before = journal.file.read_text()
    journal.append(tail)
    assert resumed(journal) == "abc"
    assert journal.file.read_text() == before


def test_a_file_saved_by_an_editor_still_resumes(journal):
    before = journal.file.read_bytes()
    journal.file.write_bytes(b"\xef\xbb\xbf" + before.replace(b"\n", b"\r\n").strip())
    assert resumed(journal) == "abc"
    assert journal.file.read_bytes() == before


def test_a_damaged_line_in_the_middle_is_named(journal):
    journal.file.write_text(journal.file.read_text().replace('"b",', '"b"'))
    with pytest.raises(ParakhError, match="line 2"):
        resumed(journal)


def test_a_changed_file_and_a_failure_are_done_again(journal, tmp_path):
    (tmp_path / "b").write_text("changed")
    journal.append(to_line({"path": "d", "error": {"code": "crashed"}}))
    assert resumed(journal, "abcd") == "ac"
    assert paths_in(journal.file) == ["a", "c"]


def test_another_models_results_are_neither_reused_nor_lost(journal):
    assert resumed(Journal(journal.file, "model two"), "ab") == ""
    assert paths_in(journal.file) == ["c"]
    assert paths_in(journal.superseded_file) == ["a", "b"]


def test_a_file_of_something_else_is_left_alone(journal):
    journal.file.write_text("my notes")
    with pytest.raises(ParakhError, match="line 1"):
        resumed(journal)
    assert journal.file.read_text() == "my notes"


def test_after_kill_9_a_second_run_leaves_each_file_once(tmp_path, run_parakh):
    data, out = encoded(tone(1)), tmp_path / "results.jsonl"
    files = sorted(str(tmp_path / f"{number}.wav") for number in range(300))
    for file in files:
        (tmp_path / file).write_bytes(data)
    arguments = ["check", str(tmp_path), "--json", "--out", str(out)]
    command = [sys.executable, "-m", "parakh", *arguments]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as first:
        for _ in range(20):
            first.stdout.readline()
        workers = first.children()
        first.kill()
    kept = out.read_text()
    assert 20 <= kept.count("\n") < len(files)

    second = run_parakh(*arguments)

    assert second.returncode == 0
    assert paths_in(out) == files
    assert out.read_text().startswith(kept.rpartition("\n")[0])
    assert second.stdout == out.read_text()
    assert not [w for w in workers if w.is_running() and w.status() != psutil.STATUS_ZOMBIE]
