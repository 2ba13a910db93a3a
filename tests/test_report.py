import base64
import hashlib
import html
import io
import json
import math
import re
import shlex
import tracemalloc
from dataclasses import replace

import av
import numpy as np
import pytest
from polarity import fake_voice, real_voice, save_model
from recordings import encoded, tone, with_tracks, zipped

from parakh.detection.detector import Detector
from parakh.detection.microphone import as_replayed
from parakh.detection.result import ChannelResult, Passage, Reason, Verdict
from parakh.lab.channels import FIELD_CHANNELS
from parakh.lab.scoring import AS_RECEIVED
from parakh.provenance.result import FileInfo
from parakh.report import conditions
from parakh.report.case import Settings, case_report
from parakh.report.languages import LANGUAGES, catalogue
from parakh.report.overview import MAX_COLUMNS, measure_overview
from parakh.report.rendering import templates
from parakh.report.strength import strength_of
from parakh.report.timeline import clock, passage_verdict


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    return Detector(save_model(tmp_path_factory.mktemp("report") / "model"), threads=1)


@pytest.fixture(scope="module")
def real_result(detector):
    return detector.check_samples(real_voice(), 16_000)


def report_of(detector, content, **settings):
    return case_report(detector, io.BytesIO(content), "note", Settings(**settings), lambda *_: None)


def code_blocks(report):
    return [html.unescape(text) for text in re.findall(r"<pre><code[^>]*>(.*?)</code>", report)]


def test_report_is_self_contained_and_its_command_repeats_it(detector, run_parakh, tmp_path):
    name, content = "-it's <script>.wav", encoded(fake_voice())
    (tmp_path / name).write_bytes(content)
    model = ("--model", detector.bundle.folder)
    assert run_parakh("report", *model, "--out", "a.html", "--", name, cwd=tmp_path).returncode == 0
    report = (tmp_path / "a.html").read_text()
    expected = [hashlib.sha256(content).hexdigest(), detector.info.sha256, "Likely fake"]
    expected += ["more likely from a computer", "1.2%", "(0.6%–1.4%)", "15 / 1,234", "Limits"]
    assert [text for text in expected if text not in report] == []
    assert "<script" not in report
    assert re.findall(r'(?:src|href)="(\w*)', report) == ["data"]

    result, command = code_blocks(report)
    run_parakh(*shlex.split(command)[1:], cwd=tmp_path)
    repeated, _ = code_blocks((tmp_path / "report.html").read_text())
    assert json.loads(repeated) | {"path": name} == json.loads(result)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["empty.wav", "--out", "kept.html"], 1),
        (["kept.html", "--out", "kept.html"], 2),
        (["empty.wav", "--out", "kept.html", "--language", "fr"], 2),
    ],
)
def test_failure_loses_nothing(run_parakh, tmp_path, arguments, status):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "kept.html").write_text("earlier")
    assert run_parakh("report", *arguments, cwd=tmp_path).returncode == status
    assert (tmp_path / "kept.html").read_text() == "earlier"


@pytest.mark.parametrize("language", LANGUAGES)
def test_blink_of_silence_gets_a_report_in_each_language(detector, language):
    report = report_of(detector, encoded(np.zeros(100, np.float32)), language=language)
    assert catalogue(language).gettext("No speech") in report
    assert "nan" not in re.sub(r'src="data:[^"]*', "", report).lower().split()


def test_the_track_that_decided_is_named_and_drawn(detector, run_parakh, tmp_path):
    (tmp_path / "a.mka").write_bytes(
        content := with_tracks([tone(2), fake_voice()], "matroska", "flac")
    )
    report, alone = (
        report_of(detector, content),
        report_of(detector, encoded(fake_voice(), "matroska", "flac")),
    )
    assert "Channel 2 (track 2)" in report
    assert re.search('src="data:[^"]*', alone)[0] in report
    said = run_parakh("check", tmp_path / "a.mka", "--model", detector.bundle.folder).stdout
    assert "Channel 1 (track 1): FAKE" in said


def test_a_case_is_ranked_and_each_recording_has_its_full_name(detector, run_parakh, tmp_path):
    fake, real, broken = encoded(fake_voice()), encoded(real_voice()), b"<html>"
    members = {"a/note.wav": real, "b/note.wav": fake, "b/<i>.wav": fake, "c.mp3": broken}
    (tmp_path / "chat.zip").write_bytes(archive := zipped(members | {"_chat.txt": b"hi"}))
    about = ("--case", "<b>FIR 12", "--examiner", "The examiner's name", "--end", "0:04")
    model = ("--model", detector.bundle.folder)
    done = run_parakh(
        "report", tmp_path / "chat.zip", "--out", "a.html", *model, *about, cwd=tmp_path
    )
    report = (tmp_path / "a.html").read_text()
    assert done.returncode == 1 and "c.mp3: This is a web page" in done.stderr
    names = [html.unescape(name) for name in re.findall(r"<bdi[^>]*>chat.zip/(.*?)<", report)]
    checked = ["b/<i>.wav", "b/note.wav", "a/note.wav"]
    assert names == [*checked, "c.mp3", *checked]
    expected = [hashlib.sha256(each).hexdigest() for each in (archive, fake, real, broken)]
    expected += ["&lt;b&gt;FIR 12", "Signature", "no claim to be admissible", "not examined: 1"]
    assert [text for text in expected if text not in report] == []
    assert report.count("The examiner&#39;s name") == 2 and "<i>" not in report.split("</table>")[0]

    *results, command = code_blocks(report)
    assert [json.loads(each)["excerpt"]["end_s"] for each in results] == [4, 4]
    run_parakh(*shlex.split(command)[1:], cwd=tmp_path)
    assert code_blocks((tmp_path / "report.html").read_text())[:-1] == results


def test_a_case_with_nothing_to_check_writes_nothing(run_parakh, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.wav": b"", "b.wav": b"no"}))
    assert run_parakh("report", "a.zip", "--out", "a.html", cwd=tmp_path).returncode == 1
    assert run_parakh("report", ".", "--out", "a.zip", "--force", cwd=tmp_path).returncode == 2
    assert [each.name for each in tmp_path.iterdir()] == ["a.zip"]


def test_a_tag_is_shown_as_text(detector):
    tag = b"<script>AI</script>\0"
    wav = encoded(real_voice())
    wav = wav[:12] + b"AIGC" + len(tag).to_bytes(4, "little") + tag + wav[12:]
    report = report_of(detector, wav)
    assert "Says that AI made it" in report and "&lt;script&gt;AI" in report
    assert "<script" not in report


OLDER_CHANNELS = ("clean", "opus:16", "mulaw", "noise:15", "replay")


@pytest.mark.parametrize(
    ("codec", "bit_rate_bps", "reasons", "channels", "like"),
    [
        ("flac", 30_000, [], FIELD_CHANNELS, "clean"),
        ("mp3", 128_000, [], FIELD_CHANNELS, "clean"),
        ("opus", 17_000, [], FIELD_CHANNELS, "opus:16"),
        ("pcm_s16le", 128_000, ["narrow_band"], FIELD_CHANNELS, "mulaw"),
        ("amr_nb", 5600, ["narrow_band"], FIELD_CHANNELS, "amr:4.75"),
        ("amr_nb", 12_800, ["narrow_band"], OLDER_CHANNELS, "mulaw"),
        ("aac", 96_000, ["background_music"], FIELD_CHANNELS, "music:10..20+aac:64"),
        ("opus", None, ["noisy"], OLDER_CHANNELS, "opus:16 noise:15"),
        ("opus", None, ["noisy"], [AS_RECEIVED], AS_RECEIVED),
    ],
)
def test_rates_are_those_of_recordings_like_this(
    real_result, codec, bit_rate_bps, reasons, channels, like
):
    file = FileInfo("", 0, codec=codec, bit_rate_bps=bit_rate_bps)
    config = {"error_rates": dict.fromkeys(channels)}
    rates = conditions.rates_for(
        [replace(real_result, file=file, reasons=reasons)], config, False, False
    )
    assert (" ".join(rates.overall), rates.unmeasured) == (like, ())


def test_every_measured_channel_has_a_name_and_an_unmeasured_one_is_flagged(detector):
    assert {*FIELD_CHANNELS, *OLDER_CHANNELS} <= conditions.NAMES.keys()
    assert "was not measured in these conditions" in report_of(detector, encoded(real_voice()))


@pytest.mark.parametrize("language", sorted(LANGUAGES.keys() - {"en"}))
def test_a_report_holds_no_english_sentence(detector, language):
    report = report_of(detector, encoded(fake_voice()), language=language)
    prose = re.sub(r"<(style|code)\b.*?</\1>|<[^>]*>", "|", report, flags=re.DOTALL)
    assert re.findall(r"(?:[A-Za-z]+ ){2,}[a-z]+", prose) == []


def test_model_without_rates_says_so(tmp_path):
    detector = Detector(save_model(tmp_path / "model", error_rates={}))
    assert "no measured error rates" in report_of(detector, encoded(tone(1)))


def test_video_report_plots_lip_sync(detector, shared):
    report = report_of(detector, (shared / "video/0754ca7a7df7.mp4").read_bytes())
    [points] = re.findall(r'<polyline points="([^"]*)"', report)
    depths = [float(point.split(",")[1]) for point in points.split()]
    distances = json.loads(code_blocks(report)[0])["sync"]["distances"]
    assert np.corrcoef(depths, distances)[0, 1] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize(
    ("missed", "verdict"), [(0.05, "real"), (0.051, "inconclusive"), (None, "inconclusive")]
)
def test_microphone_is_real_only_within_the_miss_limit(real_result, missed, verdict):
    config = {"error_rates": {"replay": {"fake_called_real": {"value": missed}}}} if missed else {}
    judged = as_replayed(real_result, config)
    assert {judged.verdict, *(segment.verdict for segment in judged.segments)} == {verdict}
    assert as_replayed(replace(real_result, verdict=Verdict.FAKE), config).verdict == "fake"


@pytest.mark.parametrize(
    ("ratio", "shown", "step"),
    [(1, 1, 0), (9.9, 9, 0), (47, 40, 1), (999, 900, 2), (1e99, 1000, 3)],
)
def test_strength_is_never_overstated(real_result, ratio, shown, step):
    strength = strength_of(replace(real_result, score=-math.log(ratio)))
    assert (strength.ratio, strength.step, strength.backs_verdict) == (shown, step, True)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_makers_name_is_shown_as_text(real_result, language):
    result = replace(real_result, verdict=Verdict.FAKE, resembles="<Acme>")
    answer = templates(language).get_template("verdict.html").module.answer(result, False)
    assert "&lt;Acme&gt;" in answer
    assert ("resembles" in answer) == (language == "en")


def test_uncalibrated_score_has_no_strength(real_result):
    assert strength_of(replace(real_result, reasons=(Reason.REFERENCE_MODEL,))) is None


def test_a_passage_is_shown_as_synthetic_only_where_its_channel_is_fake(real_result):
    sides = [ChannelResult(n, 5, v, 0, 0.5, ()) for n, v in enumerate(("inconclusive", "fake"))]
    call = replace(real_result, verdict=Verdict.FAKE, channels=sides)
    shown = [passage_verdict(call, Passage(0, 2, 3, channel)) for channel in (0, 1)]
    assert shown == ["inconclusive", "fake"]


def test_clock_carries():
    assert [clock(59.96, 1), clock(7.42, 1), clock(3723)] == ["1:00.0", "0:07.4", "1:02:03"]


def test_overview_places_a_tone_in_time_and_frequency_in_bounded_memory():
    silence = np.zeros((64_000, 2), np.float32)
    antiphase = tone(4, hz=2000)[:, None] * np.float32([1, -1])
    tracemalloc.start()
    overview = measure_overview(
        antiphase if second == 448 else silence for second in range(0, 600, 4)
    )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    column, row = np.unravel_index(overview.level_db.argmax(), overview.level_db.shape)
    assert overview.duration_s == 600
    assert len(overview.peaks) <= MAX_COLUMNS
    assert 448 <= 600 * (column + 0.5) / len(overview.peaks) <= 452
    assert row * 8000 / 256 == 2000
    assert np.flatnonzero(overview.waveform()).mean() / 240 == pytest.approx(0.75, abs=0.01)
    assert peak_bytes < 30e6  # the samples alone would take 77 MB


@pytest.mark.parametrize("duration_s", [3, 600])
def test_a_click_does_not_set_the_scale_of_the_pictures(duration_s):
    samples = 0.001 * tone(duration_s)[:, None]
    samples[20_000:20_100] = 1
    overview = measure_overview(np.array_split(samples, duration_s))
    assert np.median(overview.waveform()) > 0.25
    jpeg = base64.b64decode(overview.spectrogram_url().partition(",")[2])
    [frame] = av.CodecContext.create("mjpeg", "r").decode(av.Packet(jpeg))
    assert np.median(frame.to_ndarray(format="gray"), axis=1).max() > 150
