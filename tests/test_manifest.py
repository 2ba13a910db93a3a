import pytest

from parakh.errors import ParakhError
from parakh.lab.manifest import Clip, read_manifest, write_manifest

PLAIN = "path,label,language\nclips/एक.wav,real,hi\nclips/b.wav,fake,mr\n"
SAVED_AS = {
    "plain": PLAIN,
    "bom-and-crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "letter-case": PLAIN.replace("path,label", "Path, LABEL ").replace("fake", "FAKE"),
    "asvspoof": PLAIN.replace("real", "bonafide").replace("fake", "spoof"),
    "empty-rows": PLAIN.replace("\n", "\n\n,,\n"),
    "title-row": "Clips from March,,\n\n" + PLAIN,
    "backslashes": PLAIN.replace("/", "\\"),
    "language-names": PLAIN.replace("hi", "Hindi").replace("mr", "MARATHI"),
    "two-files-joined": PLAIN + "\ufeff" + PLAIN,
}


def read(folder, content):
    (folder / "m.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_manifest(folder / "m.csv")


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_it_was_saved_it_reads_the_same(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form]) == [
        Clip(str(tmp_path / "clips/एक.wav"), "real", "hi"),
        Clip(str(tmp_path / "clips/b.wav"), "fake", "mr"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN + "c.wav,1,hi\n", "row 4: the label is '1'"),
        (PLAIN + ",real,hi\n", "row 4: the path is empty"),
        (PLAIN + "c,d.wav,real,hi\n", "row 4 has more cells"),
        (PLAIN + "clips/b.wav,real,mr\n", "row 4: .* both real and fake"),
        (PLAIN + '"c.wav,real,hi\n', "row 4"),
        ("file,label\na.wav,real\n", "no header row"),
        ("path,label\n", "lists no clips"),
        (PLAIN.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, content, cause):
    with pytest.raises(ParakhError, match=cause):
        read(tmp_path, content)


def test_a_folder_serves_and_what_is_written_reads_back(tmp_path):
    for name in ("Real/=a.wav", "fake/tts/b.opus"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    clips = read_manifest(tmp_path)
    assert [clip.label for clip in clips] == ["real", "fake"]
    write_manifest(tmp_path / "Real/m.csv", clips)
    assert read_manifest(tmp_path / "Real/m.csv") == clips
