"""Broken input gets an error that names the cause, or is read as far as it goes."""

import io
import os
import struct

import numpy as np
import pytest
from recordings import FORMS, RATE_HZ, decoded, encoded, tone

import parakh
from parakh.errors import ErrorCode, ParakhError


def refusal(source):
    with pytest.raises(ParakhError) as caught:
        decoded(source)
    return caught.value


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b"", ErrorCode.EMPTY, "empty"),
        (b"\n<!DOCTYPE html><html><body>Sign in</body></html>", ErrorCode.WEB_PAGE, "web page"),
        (b"notes on the case\n" * 50, ErrorCode.NOT_AUDIO, "not an audio"),
        (bytes(100_000), ErrorCode.NOT_AUDIO, "not an audio"),
        (encoded(tone(1))[:20], ErrorCode.DAMAGED, "header"),
        (encoded(tone(1), *FORMS["m4a"])[:3000], ErrorCode.DAMAGED, "cut short"),
    ],
    ids=["empty", "web-page", "text", "zeros", "half-a-header", "half-an-m4a"],
)
def test_the_cause_is_named(content, code, words):
    error = refusal(content)
    assert error.code == code
    assert words in error.message


def test_paths_that_are_not_files(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert refusal(tmp_path / "absent.wav").code == ErrorCode.NOT_FOUND
    for path in (tmp_path, tmp_path / "loop", os.devnull):
        assert refusal(path).code == ErrorCode.UNREADABLE


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.aac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_in_disguise_opens_nothing(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.aac").write_bytes(encoded(tone(1), *FORMS["aac"]))
    (tmp_path / "note.mp3").write_text(script)
    assert "playlist" in refusal("note.mp3").message


@pytest.mark.parametrize("form", ["wav-16", "flac", "mp3", "aiff", "caf", "w64", "webm", "opus"])
def test_a_file_cut_short_is_read_and_says_so(form):
    data = encoded(tone(6), *FORMS[form])
    samples, findings = decoded(data[: len(data) * 2 // 3])
    assert 2.9 < len(samples) / RATE_HZ < 4.5
    assert findings["truncated"]


def test_sound_after_a_damaged_stretch_keeps_its_time():
    data = bytearray(encoded(tone(8), *FORMS["opus"]))
    data[len(data) // 2 : len(data) // 2 + 200] = bytes(200)
    samples, findings = decoded(bytes(data))
    assert len(samples) / RATE_HZ == pytest.approx(8, abs=0.1)
    assert findings["lost"] > 0


def with_samples_replaced(value, where):
    data = bytearray(encoded(tone(2), "wav", "pcm_f32le"))
    start = data.index(b"data") + 8
    np.frombuffer(data, np.float32, offset=start)[where] = value
    return bytes(data)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_samples_that_are_not_numbers_never_come_through(value):
    samples, findings = decoded(with_samples_replaced(value, slice(8000, 8010)))
    assert np.abs(samples).max() < 0.31
    assert findings["lost"] == pytest.approx(0.05)
    assert refusal(with_samples_replaced(value, slice(None))).code == ErrorCode.DAMAGED


def damaged_copies(data, rng, count):
    for _ in range(count):
        copy = bytearray(data)
        # Half of the damage goes to the header, where it does the most.
        reach = rng.choice([100, len(data)])
        match rng.integers(4):
            case 0:
                del copy[rng.integers(reach) :]
            case 1:
                for place in rng.integers(reach, size=rng.integers(1, 20)):
                    copy[place] = rng.integers(256)
            case 2:
                struct.pack_into("<I", copy, rng.integers(reach - 4), rng.choice([0, 2**32 - 1]))
            case 3:
                start = rng.integers(reach)
                copy[start : start + 500] = rng.bytes(rng.integers(1000))
        yield bytes(copy)


@pytest.mark.parametrize("form", FORMS)
def test_any_damage_gives_finite_samples_or_a_clear_error(form):
    data = encoded(tone(0.5), *FORMS[form])
    for copy in damaged_copies(data, np.random.default_rng(list(form.encode())), 25):
        try:
            samples, findings = decoded(copy)
        except ParakhError as error:
            assert error.message.endswith(".")
        else:
            assert np.isfinite(samples).all()
            assert findings["lost"] >= 0


@pytest.mark.parametrize("form", ["wav-16", "wav-mulaw", "wav-ima", "mp3", "aac", "flac", "wma"])
def test_garbage_behind_a_true_header_gets_no_verdict(form):
    data, rng = encoded(tone(2), *FORMS[form]), np.random.default_rng(0)
    for kept in (100, 1000):
        try:
            result = parakh.check(io.BytesIO(data[:kept] + rng.bytes(len(data))))
        except ParakhError as error:
            assert error.code in (ErrorCode.DAMAGED, ErrorCode.NOT_AUDIO, ErrorCode.EMPTY)
        else:
            assert result.verdict in ("no_speech", "inconclusive")
