import csv
import os

import pytest

from parakh.errors import ParakhError
from parakh.files import atomic, find_recordings, refuse_to_replace, write_csv


def test_a_folder_gives_each_recording_once_and_says_what_it_skipped(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("b.WAV", "inner/no-suffix", "Thumbs.db", "notes.TXT", "._b.WAV"):
        (tmp_path / name).touch()
    (tmp_path / "inner/up").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to("self")
    os.mkfifo(tmp_path / "fifo.wav")
    skipped = []
    given = [str(tmp_path), str(tmp_path / "b.WAV")]
    found = list(find_recordings(given, lambda path, why: skipped.append(path)))
    assert found == [str(tmp_path / "b.WAV"), str(tmp_path / "inner/no-suffix")]
    names = {"Thumbs.db", "notes.TXT", "._b.WAV", "inner/up", "self", "fifo.wav"}
    assert set(skipped) == {str(tmp_path / name) for name in names}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "report.html"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(target) as path:
        path.write_text("half")
        raise KeyboardInterrupt
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_an_input_is_recognised_through_a_link(tmp_path):
    (tmp_path / "note.wav").touch()
    (tmp_path / "out.wav").symlink_to("note.wav")
    with pytest.raises(ParakhError, match="is an input"):
        refuse_to_replace(tmp_path / "out.wav", ["absent", "x" * 5000, tmp_path / "note.wav"])


def test_a_spreadsheet_runs_no_cell_as_a_formula(tmp_path):
    values = ["=1+1", " @SUM(A1)", "-x.wav", -1.5, "आवाज़, two", True, float("nan")]
    write_csv(tmp_path / "t.csv", ["a"], ({"a": value} for value in values))
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        cells = [row["a"] for row in csv.DictReader(file)]
    assert cells == ["'=1+1", "' @SUM(A1)", "'-x.wav", "-1.5", "आवाज़, two", "true", ""]
