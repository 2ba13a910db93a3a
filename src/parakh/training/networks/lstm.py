"""The reference detector of Ghotekar et al., "Deepfake-audio Detection for Indian Language"."""

import librosa
import torch
from torch import Tensor, nn

from parakh.audio import SAMPLE_RATE_HZ
from parakh.training.networks.stft import Stft

N_FFT, HOP, MELS = 1024, 512, 128
DROPOUT = 0.3


class MelFrontEnd(nn.Module):
    mels: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stft = Stft(N_FFT, HOP, N_FFT // 2 + 1)
        mels = librosa.filters.mel(sr=SAMPLE_RATE_HZ, n_fft=N_FFT, n_mels=MELS)
        self.register_buffer("mels", torch.from_numpy(mels), persistent=False)

    def forward(self, waves: Tensor) -> Tensor:
        """(batch, 63 steps, 128 mels) for 2 s."""
        real, imaginary = self.stft(waves)
        image = torch.log1p(self.mels @ (real**2 + imaginary**2))
        image = image - image.amin(dim=(1, 2), keepdim=True)
        return (image / image.amax(dim=(1, 2), keepdim=True).clamp_min(1e-12)).transpose(1, 2)


class LstmClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.LSTM(MELS, 64, batch_first=True)
        self.second = nn.LSTM(64, 32, batch_first=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(32, 32), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(32, 1)
        )

    def forward(self, steps: Tensor) -> Tensor:
        """The logit; the sigmoid is left to the loss and to the result."""
        sequence = self.dropout(self.first(steps)[0])
        return self.head(self.second(sequence)[0][:, -1])[:, 0]
