"""The low layers of Whisper's encoder, run on the window alone rather than on 30 s."""

import torch
from torch import Tensor, nn
from transformers import WhisperFeatureExtractor, WhisperModel

from parakh.training.networks.stft import Stft

PRETRAINED = "openai/whisper-tiny"
LAYERS = 3
MELS = 78  # of 80: above 7.3 kHz lies the resampler's roll-off, which tells only the file's rate
POSITIONS = 160  # 3.2 s, more than the longest window
HIDDEN = 128


class WhisperBranch(nn.Module):
    mels: Tensor
    positions: Tensor

    def __init__(self) -> None:
        super().__init__()
        encoder = WhisperModel.from_pretrained(PRETRAINED).encoder
        mels = torch.from_numpy(WhisperFeatureExtractor().mel_filters.T).float()
        mels[MELS:] = 0
        self.register_buffer("mels", mels, persistent=False)
        self.register_buffer("positions", encoder.embed_positions.weight[:POSITIONS].detach())
        self.stft = Stft(400, 160, 201)
        self.pretrained = nn.ModuleList([encoder.conv1, encoder.conv2, *encoder.layers[:LAYERS]])
        self.taps = nn.Linear(LAYERS * encoder.config.d_model, HIDDEN)
        self.head = nn.Sequential(nn.GELU(), nn.Dropout(0.1), nn.Linear(HIDDEN, 1))

    def forward(self, waves: Tensor) -> tuple[Tensor, Tensor]:
        """Each 20 ms frame's logit and power."""
        real, imaginary = self.stft(waves * 0.05)  # a usual level of what Whisper was trained on
        with torch.autocast(waves.device.type, enabled=False):
            mel_power = self.mels @ (real**2 + imaginary**2)
        image = (torch.log10(mel_power + 3e-7) + 4) / 4
        conv1, conv2, *layers = self.pretrained
        hidden = nn.functional.gelu(conv2(nn.functional.gelu(conv1(image)))).transpose(1, 2)
        hidden = hidden + self.positions[: hidden.shape[1]].to(hidden.dtype)
        outputs = []
        for layer in layers:
            hidden = layer(hidden, None)
            outputs.append(nn.functional.layer_norm(hidden, [self.positions.shape[1]]))
        return self.head(self.taps(torch.cat(outputs, dim=2)))[..., 0], mel_power.sum(1)[:, ::2]
