import librosa
import numpy as np
import pytest
import torch
from recordings import spoken, tone

from parakh import ParakhError
from parakh.detection.judges import reference_input
from parakh.training.export import export
from parakh.training.recipes.default.network import HOP, SIZE, FrameNetwork
from parakh.training.recipes.lstm.network import LstmClassifier, MelFrontEnd


@pytest.mark.parametrize("length", [20_000, 50_000])
def test_the_lstm_front_end_is_librosas(length):
    samples = reference_input(spoken()[:length])
    mels = librosa.feature.melspectrogram(y=samples, sr=16_000, n_fft=1024, hop_length=512)
    image = np.log1p(mels)
    expected = (image - image.min()) / np.ptp(image)
    assert expected.shape == (128, 63)
    found = MelFrontEnd()(torch.from_numpy(samples)[None])[0].numpy().T
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_lstm_has_the_papers_layers():
    sizes = [tuple(p.shape) for name, p in LstmClassifier().named_parameters() if "weight" in name]
    assert sizes == [(256, 128), (256, 64), (128, 64), (128, 32), (32, 32), (1, 32)]


def test_the_phase_image_reads_a_tones_frequency():
    off_centre_hz, bin_hz = 10, 16_000 / SIZE
    wave = torch.from_numpy(tone(1, 24 * bin_hz + off_centre_hz))[None]
    cosine, sine = FrameNetwork().image(wave)[0][0, 4:6, 24, 50].tolist()
    assert np.arctan2(sine, cosine) == pytest.approx(2 * np.pi * off_centre_hz * HOP / 16_000, 1e-3)


def test_the_phase_image_reads_the_shape_of_a_pulse_wherever_it_lies():
    turns = 2 * np.pi * 12 * np.arange(16_384) / SIZE
    for delay in (0, 0.7):
        wave = np.cos(turns + delay) + np.cos(2 * (turns + delay) + 1)
        image = FrameNetwork().image(torch.from_numpy(wave).float()[None])[0]
        steady_cosine, _, cosine, sine = image[0, 6:, 24, 50].tolist()
        assert (steady_cosine, np.arctan2(sine, cosine)) == pytest.approx((1, 1), abs=0.01)


def test_the_network_scores_every_frame():
    outputs = FrameNetwork().eval()(torch.from_numpy(spoken()[: 37 * 512])[None])
    assert [tuple(each.shape) for each in outputs[:3]] == [(1, 37), (1, 37), (1, 7)]


def test_a_graph_that_differs_from_pytorch_is_refused():
    class Untraceable(torch.nn.Module):
        def forward(self, waves):
            return waves.sum(1) if waves.sum() > 0 else -waves.sum(1)

    ones = np.ones((1, 8), np.float32)
    assert export(Untraceable(), [{"waves": ones}, {"waves": 2 * ones}], ["logit"])
    with pytest.raises(ParakhError, match="differs from PyTorch"):
        export(Untraceable(), [{"waves": ones}, {"waves": -ones}], ["logit"])
