"""Real and synthetic speech in one recording, and judging a part of it."""

import io

import numpy as np
import pytest
from recordings import encoded

from parakh import Detector, ParakhError, Reason
from parakh.audio import rms
from parakh.audio.passages import read_mono
from parakh.audio.spans import Span
from parakh.lab.splices import overlap


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def call(shared):
    """Its samples, and where the synthetic turn lies."""
    real, fake = (
        read_mono(next((shared / "formats" / k).glob("original.*"))) for k in ("real", "fake")
    )
    parts = [0.05 * each / rms(each) for each in [real] * 3 + [fake] + [real] * 3]
    start_s = 3 * len(real) / 16_000
    return np.concatenate(parts).astype(np.float32), Span(start_s, start_s + len(fake) / 16_000)


@pytest.mark.parametrize("triage", [False, True])
def test_a_cloned_turn_is_found_and_placed(call, triage):
    samples, turn = call
    result = Detector(triage=triage).check_samples(samples, 16_000)
    assert (result.verdict, result.reasons[0]) == ("fake", Reason.PARTLY_SYNTHETIC)
    assert overlap(result.passages, [turn]) > 0.6
    listed_s = sum(p.end_s - p.start_s for p in result.passages)
    assert result.synthetic_s == pytest.approx(listed_s)


def test_a_chosen_part_is_judged_alone_and_keeps_the_files_times(detector, call):
    samples, turn = call
    file = io.BytesIO(encoded(samples))
    part = detector.check(file, start_s=turn.start_s, end_s=turn.end_s)
    alone = detector.check_samples(
        samples[round(turn.start_s * 16e3) : round(turn.end_s * 16e3)], 16_000
    )
    assert part.score == pytest.approx(alone.score, abs=0.1)
    assert part.segments[0].start_s == pytest.approx(
        alone.segments[0].start_s + turn.start_s, abs=0.04
    )
    assert (part.excerpt, part.reasons[-1]) == (turn, Reason.EXCERPT)
    assert detector.check(file, end_s=turn.start_s).score < 0
    assert detector.check(file, start_s=0, end_s=9999).excerpt is None


@pytest.mark.parametrize("times", [(-1, 2), (3, 3), (float("nan"), None), (9999, None)])
def test_a_part_that_is_not_there_is_refused(detector, call, times):
    with pytest.raises(ParakhError, match="start"):
        detector.check_samples(call[0], 16_000, start_s=times[0], end_s=times[1])


def test_explaining_describes_the_passage_and_not_the_average(detector, call):
    samples, _ = call
    file = io.BytesIO(encoded(samples))
    result = detector.check(file, explain=True)
    first, last = result.passages[0].start_s, result.passages[-1].end_s
    inside, outside = (
        detector.check(file, explain=True, start_s=start_s, end_s=end_s).evidence.acoustic_score
        for start_s, end_s in ((first, last), (0, first))
    )
    score = result.evidence.acoustic_score
    assert abs(score - inside) < abs(score - outside)
