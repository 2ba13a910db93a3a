"""A small convolutional network on magnitude and on the phase that Whisper's mels discard."""

import torch
from torch import Tensor, nn

from parakh.training.networks.stft import Stft, at_unit_level

SIZE, HOP = 384, 128
BINS = 176  # to 7.3 kHz
FLOOR = 2e-4  # of a bin's power: about 60 dB under speech at unit level
# (channels, stride in frequency, stride in time)
STAGES = [(32, 2, 2), (48, 2, 1), (48, 1, 1), (64, 2, 2), (64, 1, 1), (96, 2, 1), (96, 1, 1)]
HIDDEN = 160
QUIET = 0.005  # frames this far under the mean power count half: pauses tell of the room only


def smoothed_entropy(logits: Tensor, is_fake: Tensor) -> Tensor:
    """Cross-entropy that allows for a few wrong labels."""
    target = (0.02 + 0.96 * is_fake).expand_as(logits)
    return nn.functional.binary_cross_entropy_with_logits(logits, target, reduction="none")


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


class PhaseNetwork(nn.Module):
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
            Block(HIDDEN, HIDDEN, (1, 5), (1, 1)),
            nn.Conv2d(HIDDEN, 1, 1),
        )

    def forward(self, waves: Tensor) -> Tensor:
        """One logit a window."""
        logits, weights = self._frames(waves)
        return (logits * weights).sum(dim=1)

    def loss(self, waves: Tensor, is_fake: Tensor) -> Tensor:
        logits, weights = self._frames(waves)
        by_window = smoothed_entropy((logits * weights).sum(dim=1), is_fake)
        by_frame = (smoothed_entropy(logits, is_fake[:, None]) * weights).sum(dim=1)
        return (0.7 * by_window + 0.3 * by_frame).mean()

    def _frames(self, waves: Tensor) -> tuple[Tensor, Tensor]:
        """Each 32 ms frame's logit, and weights that sum to one."""
        image, power = self._image(at_unit_level(waves))
        features = self.blocks(image.contiguous(memory_format=torch.channels_last))
        logits = self.head(features.flatten(1, 2)[:, :, None])[:, 0, 0].float()
        power = power.sum(dim=1)[:, ::4]
        weights = power / (power + QUIET * power.mean(dim=1, keepdim=True) + 1e-12) + 1e-6
        return logits, weights / weights.sum(dim=1, keepdim=True)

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
