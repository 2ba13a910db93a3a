"""However real and then synthetic speech are packed into one file, it is never `real`."""

import io
from dataclasses import replace

import numpy as np
import pytest
from polarity import fake_voice, real_voice, save_model
from recordings import RATE_HZ, Pipe, decoded, encoded, ffmpeg, tone, with_tracks

from parakh import Detector, ParakhError, Reason, Verdict
from parakh.audio.joints import JointFinder
from parakh.audio.passages import read_mono

RATES_HZ = [16_000, 24_000, 48_000]
GLUEABLE = [
    *[(container, "pcm_s16le") for container in ("wav", "w64", "caf", "avi")],
    *[(container, "pcm_s16be") for container in ("aiff", "au")],
    *[(container, "aac") for container in ("adts", "ipod", "mpegts", "flv", "matroska")],
    *[(container, "flac") for container in ("flac", "ogg", "matroska")],
    *[(container, "libopus") for container in ("ogg", "webm")],
    ("mp3", "libmp3lame"),
    ("mpegts", "mp2"),
    ("wv", "wavpack"),
    ("asf", "wmav2"),
]
MULTITRACK = [("ipod", "aac"), ("matroska", "flac"), ("mpegts", "aac"), ("ogg", "libopus")]
GAINS = [[1], [1, 1], [1, -1], [0, 1]]  # mono, dual mono, antiphase, one side


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return Detector(save_model(tmp_path_factory.mktemp("packing") / "model"), threads=1)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def laid_out(voice, rng):
    return voice[:, None] * np.float32(pick(rng, GAINS))


def file_of(voice, form, rng):
    options = {"mpegts_start_pid": pick(rng, ["256", "300"])} if form[0] == "mpegts" else {}
    return with_tracks([laid_out(voice, rng)], *form, pick(rng, RATES_HZ), **options)


def glued(voices, rng):
    form = pick(rng, GLUEABLE)
    return b"".join(file_of(voice, form, rng) for voice in voices)


def glued_across_formats(voices, rng):
    return b"".join(file_of(voice, pick(rng, GLUEABLE), rng) for voice in voices)


def on_tracks(voices, rng):
    tracks = [laid_out(voice, rng) for voice in voices]
    if rng.integers(2):
        tracks.insert(0, np.zeros_like(tracks[0]))
    return with_tracks(tracks, *pick(rng, MULTITRACK), pick(rng, RATES_HZ))


def verdict_of(detector, source):
    try:
        return detector.check(source).verdict
    except ParakhError:
        return Verdict.ERROR


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("pack", [glued, glued_across_formats, on_tracks])
def test_real_then_synthetic_is_never_real(detector, pack, seed):
    content = pack([real_voice(), fake_voice()], np.random.default_rng(seed))
    # Bare frames of AAC have no mark to find them by. They are heard as one, or count as unread.
    is_unmarked = pack is glued_across_formats or content.startswith(b"\xff")
    allowed = {"fake", "inconclusive"} if is_unmarked else {"fake"}
    assert verdict_of(detector, io.BytesIO(content)) in allowed
    assert verdict_of(detector, Pipe(content)) in ("fake", "inconclusive", "error")


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("pack", [glued, on_tracks])
def test_real_speech_packed_alike_stays_real(detector, pack, seed):
    result = detector.check(io.BytesIO(pack([real_voice()] * 2, np.random.default_rng(seed))))
    assert result.verdict == Verdict.REAL
    assert not {Reason.DAMAGED, Reason.TRUNCATED} & set(result.reasons)


@pytest.mark.parametrize("form", GLUEABLE, ids="-".join)
def test_glued_files_are_heard_whole(form):
    content = encoded(tone(1), *form) + encoded(tone(2), *form, 48_000)
    for source in [content, Pipe(content)][: 1 if form[0] == "ipod" else 2]:
        samples, findings = decoded(source)
        assert len(samples) / RATE_HZ == pytest.approx(3, abs=0.25)
        assert findings == {"truncated": False, "lost": 0}


def test_chained_vorbis_with_a_change_of_rate():
    source = "-f", "lavfi", "-i", "sine", "-t", 2, "-c:a", "libvorbis", "-f", "ogg"
    samples, _ = decoded(b"".join(ffmpeg(*source, "-ar", rate, "-") for rate in (16_000, 44_100)))
    assert len(samples) / RATE_HZ == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("chunk", [1, 7, 188, 5000])
@pytest.mark.parametrize("form", [("ogg", "libopus"), ("ipod", "aac"), ("matroska", "flac")])
def test_a_joint_is_found_wherever_the_chunks_are_cut(form, chunk):
    part, finder = with_tracks([tone(0.2)] * 2, *form), JointFinder()
    chunks = ((2 * part)[start : start + chunk] for start in range(0, 2 * len(part), chunk))
    assert next(filter(None, map(finder.feed, chunks))) == len(part)


def test_a_later_part_keeps_its_place_in_time(detector):
    live, first_s = [], len(real_voice()) / RATE_HZ
    content = encoded(real_voice()) + encoded(fake_voice())
    result = detector.check(io.BytesIO(content), on_segment=live.append)
    assert tuple(live) == result.segments
    assert {(s.start_s >= first_s, s.verdict) for s in live} == {(False, "real"), (True, "fake")}
    assert (result.reasons, result.channels) == ((Reason.PARTLY_SYNTHETIC,), None)


def test_a_part_too_short_to_judge_can_still_withhold_real(detector):
    content = encoded(real_voice()) + encoded(fake_voice()[: RATE_HZ * 9 // 10])
    result = detector.check(io.BytesIO(content))
    assert (result.verdict, result.reasons) == ("inconclusive", (Reason.SUSPECT_PASSAGE,))


def test_many_parts_are_heard_as_one_recording(detector):
    pieces = np.array_split(fake_voice(), 12)
    glued_result = detector.check(io.BytesIO(b"".join(map(encoded, pieces))))
    whole = detector.check(io.BytesIO(encoded(fake_voice())))
    assert glued_result == replace(whole, file=glued_result.file)


def test_channels_are_numbered_on_from_track_to_track(detector):
    stereo = real_voice()[:, None] * np.float32([1, 1])
    content = with_tracks([stereo, fake_voice()], "matroska", "flac")
    result = detector.check(io.BytesIO(content), explain=True)
    assert [(each.channel, each.verdict) for each in result.channels] == [(0, "real"), (2, "fake")]
    assert [each.track for each in result.channels] == [0, 1]
    assert {segment.channel for segment in result.segments} == {0, 2}
    alone = detector.check(io.BytesIO(encoded(fake_voice(), "matroska", "flac")), explain=True)
    assert result.evidence == alone.evidence


@pytest.mark.parametrize(
    ("second", "verdict"),
    [(fake_voice, "fake"), (real_voice, "inconclusive"), (lambda: tone(2), "inconclusive")],
)
def test_an_undecodable_track_withholds_all_but_fake(detector, second, verdict):
    content = with_tracks([real_voice(), second()], "matroska", "flac")
    result = detector.check(io.BytesIO(content.replace(b"A_FLAC", b"A_WHAT", 1)))
    assert result.verdict == verdict
    assert Reason.DAMAGED in result.reasons


def test_a_silent_first_track_is_not_the_main_one():
    content = with_tracks([np.zeros(RATE_HZ, np.float32), tone(1)], "matroska", "flac")
    assert np.abs(read_mono(io.BytesIO(content))).max() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(("unread", "verdict"), [(1000, "real"), (3000, "inconclusive")])
def test_room_for_a_voice_withholds_real_however_long_the_rest(detector, unread, verdict):
    content = encoded(np.tile(real_voice(), 5), "aiff", "pcm_s16be")
    result = detector.check(io.BytesIO(content + b"?" * unread))
    assert (result.verdict, result.reasons) == (verdict, (Reason.DAMAGED,))


@pytest.mark.parametrize("name", ["chained.opus", "mono-then-antiphase.aac", "two-tracks.m4a"])
def test_the_shipped_model_finds_the_fake_in_packed_recordings(shared, name):
    assert Detector().check(shared / "formats/packed" / name).verdict == Verdict.FAKE


def test_the_shipped_model_hears_the_fake_in_two_glued_files(shared):
    # That voice scores on the very bar for `fake`, and the real one before it below zero.
    result = Detector().check(shared / "formats/packed/two-files-glued.wav")
    assert result.score > 4
    assert result.verdict != Verdict.REAL
