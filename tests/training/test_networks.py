import librosa
import numpy as np
import pytest
import torch
from recordings import spoken, tone

from parakh import ParakhError
from parakh.detection.judges import reference_input
from parakh.training.export import export
from parakh.training.networks.lstm import LstmClassifier, MelFrontEnd
from parakh.training.networks.phase import HOP, SIZE, PhaseNetwork
from parakh.training.networks.whisper import Halving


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
    cosine, sine = PhaseNetwork()._image(wave)[0][0, 4:, 24, 50].tolist()
    assert np.arctan2(sine, cosine) == pytest.approx(2 * np.pi * off_centre_hz * HOP / 16_000, 1e-3)


@pytest.mark.parametrize("frames", [10, 11])
def test_whispers_convolution_is_the_same_as_a_product(frames):
    convolution, image = torch.nn.Conv1d(4, 5, 3, stride=2, padding=1), torch.randn(2, 4, frames)
    torch.testing.assert_close(Halving(convolution)(image), convolution(image).transpose(1, 2))


def test_a_graph_that_differs_from_pytorch_is_refused():
    class Untraceable(torch.nn.Module):
        def forward(self, waves):
            return waves.sum(1) if waves.sum() > 0 else -waves.sum(1)

    ones = np.ones(8, np.float32)
    assert export(Untraceable(), [ones, 2 * ones])
    with pytest.raises(ParakhError, match="differs from PyTorch"):
        export(Untraceable(), [ones, -ones])
