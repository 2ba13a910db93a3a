"""A small convolutional network on magnitude and on the phase that Whisper's mels discard."""

import torch
from torch import Tensor, nn

from parakh.training.networks.stft import Stft

SIZE, HOP = 384, 128
BINS = 176  # to 7.3 kHz
FLOOR = 2e-4  # of a bin's power: about 60 dB under speech at unit level
# (channels, stride in frequency, stride in time)
STAGES = [(32, 2, 2), (48, 2, 1), (48, 1, 1), (64, 2, 2), (64, 1, 1), (96, 2, 1)]
HIDDEN = 128


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int]):
        super().__init__()
        self.shape, self.stride = (outputs, inputs, *kernel), stride
        # Held as a matrix, which is what the Muon optimiser takes.
        self.matrix = nn.Linear(inputs * kernel[0] * kernel[1], outputs, bias=False).weight
        self.norm = nn.BatchNorm2d(outputs)
        self.residual = inputs == outputs and stride == (1, 1)

    def forward(self, image: Tensor) -> Tensor:
        padding = self.shape[2] // 2, self.shape[3] // 2
        out = nn.functional.conv2d(image, self.matrix.view(self.shape), None, self.stride, padding)
        return (self.norm(out) + image if self.residual else self.norm(out)).relu_()


class PhaseBranch(nn.Module):
    advance: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stft = Stft(SIZE, HOP, BINS + 1)
        advance = 2 * torch.pi * torch.arange(BINS)[:, None] * HOP / SIZE
        self.register_buffer("advance", torch.stack([advance.cos(), advance.sin()]), False)
        blocks, inputs, bands = [], 6, BINS
        for channels, in_frequency, in_time in STAGES:
            blocks.append(Block(inputs, channels, (3, 3), (in_frequency, in_time)))
            inputs, bands = channels, bands // in_frequency
        self.blocks = nn.Sequential(*blocks)
        self.head = nn.Sequential(
            Block(inputs * bands, HIDDEN, (1, 1), (1, 1)),
            Block(HIDDEN, HIDDEN, (1, 5), (1, 1)),
            nn.Conv2d(HIDDEN, 1, 1),
        )

    def forward(self, waves: Tensor) -> tuple[Tensor, Tensor]:
        """Each 32 ms frame's logit and power."""
        image, power = self._image(waves)
        features = self.blocks(image.contiguous(memory_format=torch.channels_last))
        return self.head(features.flatten(1, 2)[:, :, None])[:, 0, 0], power.sum(1)[:, ::4]

    def _image(self, waves: Tensor) -> tuple[Tensor, Tensor]:
        real, imaginary = self.stft(waves)
        power = real**2 + imaginary**2
        scale = (power + FLOOR).rsqrt()
        real, imaginary = real * scale, imaginary * scale
        x, y = real[:, :-1, 1:], imaginary[:, :-1, 1:]

        def turn(from_x: Tensor, from_y: Tensor) -> list[Tensor]:
            """Cosine and sine of a phase difference: no unwrapping, and zero in silence."""
            return [x * from_x + y * from_y, y * from_x - x * from_y]

        group_delay = turn(real[:, 1:, 1:], imaginary[:, 1:, 1:])
        last_x, last_y, (cos, sin) = real[:, :-1, :-1], imaginary[:, :-1, :-1], self.advance
        frequency = turn(last_x * cos - last_y * sin, last_x * sin + last_y * cos)
        level = scale[:, :-1, 1:].log() * -0.5
        contrast = level - level.mean(dim=2, keepdim=True)  # the same through any fixed filter
        image = torch.stack([level * 0.5, contrast, *group_delay, *frequency], dim=1)
        return image, power[:, :, 1:]
