"""Choosing, pairing and making the clips that training uses."""

import subprocess

import numpy as np
import pytest
from recordings import encoded, spoken

from parakh import ParakhError
from parakh.audio.passages import read_mono
from parakh.lab.manifest import INDIC, Clip, read_manifest
from parakh.training.batches import PairSampler
from parakh.training.corpus import originals
from parakh.training.holdout import held_out
from parakh.training.paper import choose
from parakh.training.store import Store
from parakh.training.synthesis.engines import resynthesise

LABELS = ("real", "fake")


def test_whole_sources_are_held_out_and_indic_ones_are_spared():
    clips = [
        Clip(f"{source}/{n}", LABELS[n % 2], "hi" if source < 50 else "en", source=str(source))
        for source in range(200)
        for n in range(6)
    ]
    held = held_out(clips)
    assert len(held) == 60
    assert not {clip.source for clip in held} & {clip.source for clip in set(clips) - held}
    assert {clip.language for clip in held} == {"en"}


def test_a_pair_has_both_labels_and_goes_through_one_channel():
    store = Store([Clip("a", "real"), Clip("b", "fake")], [spoken(), spoken()], [])
    waves, is_fake = PairSampler(store, []).batch(12, 16_000, 1, np.random.default_rng(0))
    assert is_fake.reshape(-1, 2).sum(axis=1).tolist() == [1] * 12
    power = np.abs(np.fft.rfft(waves * np.hanning(16_000))) ** 2
    narrow = (power[:, 4500:].sum(axis=1) < 1e-8 * power.sum(axis=1)).reshape(-1, 2)
    assert 0 < narrow[:, 0].sum() < 12
    assert narrow[:, 0].tolist() == narrow[:, 1].tolist()


@pytest.mark.parametrize("engine", ["world", "griffin-lim", "lpc", "phase-vocoder", "psola"])
def test_a_copy_keeps_the_words_and_the_source_but_not_the_waveform(engine, tmp_path):
    original = spoken()[:32_000]
    (tmp_path / "a.wav").write_bytes(encoded(original))
    [clip] = resynthesise(engine, 1, tmp_path, [Clip(str(tmp_path / "a.wav"), "real", source="s")])
    assert (clip.label, clip.generator, clip.source) == ("fake", engine, "s")
    pair = np.stack([original[:30_400], read_mono(clip.path)[:30_400]])
    assert np.corrcoef(pair.reshape(2, -1, 800).std(axis=2))[0, 1] > 0.8
    assert abs(np.corrcoef(pair)[0, 1]) < 0.9


def test_synthesize_speaks_every_language(tmp_path, run_parakh):
    spoken()  # skips without espeak-ng
    assert run_parakh("synthesize", "espeak", "--count", 4, "--out", tmp_path).returncode == 0
    clips = read_manifest(tmp_path / "manifest.csv")
    assert tuple(clip.language for clip in clips) == INDIC
    assert all(len(read_mono(clip.path)) > 16_000 for clip in clips)


def test_only_listed_blobs_are_laid_out_and_absent_ones_are_reported(tmp_path):
    clone = tmp_path / "clones/owner/name"
    subprocess.run(["git", "init", "-q", clone], check=True)
    store = ["git", "-C", clone, "hash-object", "-w", "--stdin"]
    listed, _ = (subprocess.check_output(store, input=t, text=True).strip() for t in ("a", "b"))
    rows = [f"{listed},.wav,real,hi,,,,owner/name", f"{'0' * 40},.wav,fake,,,,,gone/away"]
    listing, missing = tmp_path / "list.csv", {}
    listing.write_text(
        "\n".join(["blob,suffix,label,language,generator,family,speaker,source", *rows])
    )
    clips = list(originals.lay_out(tmp_path / "clones", tmp_path, missing.__setitem__, listing))
    assert [file.read_text() for file in (tmp_path / "clips").iterdir()] == ["a"]
    assert (len(clips), missing) == (1, {"gone/away": 1})


def test_the_papers_clips_come_from_later_manifests_only_to_fill_gaps():
    def manifest(name, count):
        cells = [(label, language) for label in LABELS for language in INDIC]
        return [
            Clip(f"{name}{cell}{n}", *cell, source=name) for cell in cells for n in range(count)
        ]

    sources = [clip.source for clip in choose([manifest("a", 30), manifest("b", 60)])]
    assert (sources.count("a"), sources.count("b")) == (240, 160)
    with pytest.raises(ParakhError, match="30 real clips in hi"):
        choose([manifest("a", 30)])
