import numpy as np
import pytest
from recordings import RATE_HZ, decoded, encoded, spoken, tone
from scipy import signal

from parakh.audio import rms
from parakh.audio.degrade import EFFECTS, Channel
from parakh.errors import ParakhError


@pytest.mark.parametrize("name", EFFECTS)
def test_an_effect_keeps_length_and_timing_and_repeats(name):
    speech = spoken()[: 2 * RATE_HZ]
    heard = Channel.parse(name)(speech)
    assert heard.shape == speech.shape
    assert np.array_equal(heard, speech) == (name == "clean")
    assert np.array_equal(heard, Channel.parse(name)(speech))
    lag = np.abs(signal.correlate(heard, speech)).argmax() - (len(speech) - 1)
    assert abs(lag) <= RATE_HZ // 100


def test_noise_is_added_at_the_stated_ratio():
    added = Channel.parse("noise:10")(tone(1)) - tone(1)
    assert 20 * np.log10(rms(tone(1)) / rms(added)) == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("text", ["", "opsu", "opus:0", "opus:nan", "opus:fast", "mulaw:8"])
def test_a_misspelt_channel_is_refused(text):
    with pytest.raises(ParakhError):
        Channel.parse(text)


def test_the_command_degrades_a_file_and_never_replaces_it(tmp_path, run_parakh):
    source, out = tmp_path / "in.wav", tmp_path / "out.flac"
    source.write_bytes(encoded(tone(1) + tone(1, hz=6000)))
    assert run_parakh("degrade", source, "--channel", "mulaw", "--out", out).returncode == 0
    assert rms(decoded(out)[0][:, 0] - tone(1)) < 0.02
    assert run_parakh("degrade", source, "--channel", "mulaw", "--out", source).returncode == 2
