"""Statistics of the low layers of Whisper's encoder, which stays frozen, and a head on them."""

import torch
from torch import Tensor, nn
from transformers import WhisperFeatureExtractor, WhisperModel

from parakh.training.networks.stft import Stft, at_unit_level

PRETRAINED = "openai/whisper-base"
LAYERS = 4  # of 6: the last ones keep the words and forget the sound
MELS = 78  # of 80: above 7.3 kHz lies the resampler's roll-off, which tells only the file's rate
POSITIONS = 160  # 3.2 s: more than the longest window, and no padding to Whisper's 30 s
USUAL_RMS = 0.05
HIDDEN = 256


class Halving(nn.Module):
    """Whisper's strided convolution as a matrix product, which int8 makes small and fast."""

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        self.matrix = nn.Parameter(convolution.weight.transpose(1, 2).flatten(1), False)
        self.bias = convolution.bias

    def forward(self, image: Tensor) -> Tensor:
        """From (batch, channels, frames) to (batch, half the frames, channels)."""
        frames = nn.functional.pad(image, (1, 1)).transpose(1, 2)
        taps = torch.cat([frames[:, :-2:2], frames[:, 1:-1:2], frames[:, 2::2]], dim=2)
        return nn.functional.linear(taps, self.matrix, self.bias)


class WhisperStatistics(nn.Module):
    mels: Tensor
    positions: Tensor

    def __init__(self) -> None:
        super().__init__()
        encoder = WhisperModel.from_pretrained(PRETRAINED).encoder.requires_grad_(False)
        mels = torch.from_numpy(WhisperFeatureExtractor().mel_filters.T).float()
        mels[MELS:] = 0
        self.register_buffer("mels", mels, persistent=False)
        self.register_buffer("positions", encoder.embed_positions.weight[:POSITIONS].clone())
        self.stft = Stft(400, 160, 201)
        self.convolutions = nn.Sequential(
            encoder.conv1, nn.GELU(), Halving(encoder.conv2), nn.GELU()
        )
        self.layers = encoder.layers[:LAYERS]

    def forward(self, waves: Tensor) -> Tensor:
        """The mean and deviation over time of every dimension of every layer."""
        real, imaginary = self.stft(at_unit_level(waves) * USUAL_RMS)
        # A fixed floor, where Whisper's follows the loudest bin and so any click.
        image = (torch.log10(self.mels @ (real**2 + imaginary**2) + 3e-7) + 4) / 4
        outputs = [self.convolutions(image.to(self.positions.dtype))]
        hidden = outputs[0] + self.positions[: outputs[0].shape[1]]
        for layer in self.layers:
            outputs.append(hidden := layer(hidden, None))
        frames = torch.cat(outputs, dim=2).float()
        # A product, because ONNX Runtime averages slowly along a middle axis.
        shares = torch.ones_like(frames[:, None, :, 0]) / frames.shape[1]
        mean = shares @ frames
        deviation = (shares @ (frames * frames) - mean * mean).clamp_min(1e-8).sqrt()
        return torch.cat([mean, deviation], dim=2)[:, 0]


class Probe(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", examples.float().mean(dim=0))
        self.register_buffer("spread", examples.float().std(dim=0) + 1e-4)
        self.layers = nn.Sequential(
            nn.Dropout(0.3),
            nn.Linear(examples.shape[1], HIDDEN),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(HIDDEN, 1),
        )

    def forward(self, statistics: Tensor) -> Tensor:
        return self.layers((statistics - self.centre) / self.spread)[:, 0]
