"""A convolutional network on magnitude and phase, with a score every 32 ms."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from parakh.detection.scorers import Conditions
from parakh.training.stft import Stft, at_unit_level

SIZE, HOP = 384, 128
BINS = 176  # to 7.3 kHz: what lies above tells only the file's sample rate
FLOOR = 2e-4  # of a bin's power: about 60 dB under speech at unit level
# (channels, stride in frequency, stride in time)
STAGES = [(32, 2, 2), (48, 2, 1), (48, 1, 1), (80, 2, 2), (80, 1, 1), (128, 2, 1), (128, 1, 1)]
FEATURES = 10  # of each bin, as `image` stacks them
HIDDEN = 192
CONTEXT = [(5, 1), (5, 1), (3, 4), (3, 8)]  # (taps, dilation): half a second to each side
QUIET = 0.005  # frames this far under the mean power count half: pauses tell of the room only
MASKED_CHANCE, WIDEST_MASK = 0.25, 28  # in training, so that no one band is relied on

Phasor = tuple[Tensor, Tensor]  # cosine and sine


class Outputs(NamedTuple):
    logits: Tensor  # (windows, frames)
    weights: Tensor  # (windows, frames), from 0 in a pause to 1
    conditions: Tensor  # (windows, conditions), as logits
    features: Tensor  # (windows, channels, bands, frames), before the context layers
    hidden: Tensor  # (windows, channels, 1, frames), after them

    @property
    def embedding(self) -> Tensor:
        """(windows, features): what the layers make of the whole window."""
        mean = self.hidden.float().mean(dim=(2, 3))
        spread = (self.hidden - mean[:, :, None, None]).square().mean(dim=(2, 3)).sqrt()
        return torch.cat([mean, spread, self.features.mean(dim=3).flatten(1)], dim=1)


class Block(nn.Module):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: tuple[int, int],
        stride: tuple[int, int] = (1, 1),
        dilation: int = 1,
    ) -> None:
        super().__init__()
        self.shape, self.stride, self.dilation = (outputs, inputs, *kernel), stride, (1, dilation)
        self.padding = kernel[0] // 2, kernel[1] // 2 * dilation
        # Held as a matrix, which is what the Muon optimiser takes.
        self.matrix = nn.Linear(inputs * kernel[0] * kernel[1], outputs, bias=False).weight
        self.norm = nn.BatchNorm2d(outputs)
        self.residual = inputs == outputs and stride == (1, 1)

    def forward(self, image: Tensor) -> Tensor:
        kernel = self.matrix.view(self.shape)
        out = nn.functional.conv2d(image, kernel, None, self.stride, self.padding, self.dilation)
        return (self.norm(out) + image if self.residual else self.norm(out)).relu_()


class FrameNetwork(nn.Module):
    advance: Tensor
    halves: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stft = Stft(SIZE, HOP, BINS + 1)
        advance = 2 * torch.pi * torch.arange(BINS)[:, None] * HOP / SIZE
        self.register_buffer("advance", torch.stack([advance.cos(), advance.sin()]), False)
        self.register_buffer("halves", (torch.arange(BINS) + 1) // 2, False)
        blocks, inputs, bands = [], FEATURES, BINS
        for channels, in_frequency, in_time in STAGES:
            blocks.append(Block(inputs, channels, (3, 3), (in_frequency, in_time)))
            inputs, bands = channels, bands // in_frequency
        self.blocks = nn.Sequential(*blocks)
        self.context = nn.Sequential(
            Block(inputs * bands, HIDDEN, (1, 1)),
            *(Block(HIDDEN, HIDDEN, (1, taps), dilation=apart) for taps, apart in CONTEXT),
        )
        self.score = nn.Conv2d(HIDDEN, 1, 1)
        self.conditions = nn.Sequential(
            nn.Linear(HIDDEN, 64), nn.ReLU(), nn.Linear(64, len(Conditions._fields))
        )

    def forward(self, waves: Tensor) -> Outputs:
        """`waves` is (windows, samples), in whole frames."""
        image, power = self.image(at_unit_level(waves))
        if self.training:
            image = image * _unmasked(len(image), image.device)
        features = self.blocks(image.contiguous(memory_format=torch.channels_last))
        hidden = self.context(features.flatten(1, 2)[:, :, None])
        power = nn.functional.avg_pool1d(power.sum(dim=1, keepdim=True), 4)[:, 0]
        return Outputs(
            logits=self.score(hidden)[:, 0, 0].float(),
            weights=(power + 1e-12) / (power + QUIET * power.mean(dim=1, keepdim=True) + 1e-12),
            conditions=self.conditions(hidden.float().mean(dim=(2, 3))).float(),
            features=features,
            hidden=hidden,
        )

    def image(self, waves: Tensor) -> tuple[Tensor, Tensor]:
        """(windows, features, bins, hops), and the power of each bin."""
        real, imaginary = self.stft(waves)
        power = real**2 + imaginary**2
        scale = (power + FLOOR).rsqrt()
        x, y = real * scale, imaginary * scale
        now, before = _now_and_before((x[:, :-1], y[:, :-1]))
        group_delay = _turn(now, (x[:, 1:, 1:], y[:, 1:, 1:]))
        frequency = _turn(now, _turn(before, (self.advance[0], -self.advance[1])))
        # A harmonic's phase less twice that of the one an octave below. It tells the shape of the
        # glottal pulse, which a person holds steady and a vocoder has to make up.
        low_x, low_y = x[:, : BINS // 2 + 1], y[:, : BINS // 2 + 1]
        doubled = (low_x**2 - low_y**2)[:, self.halves], (2 * low_x * low_y)[:, self.halves]
        shape, last_shape = _now_and_before(_turn((x[:, :-1], y[:, :-1]), doubled))
        level = scale[:, :-1, 1:].log() * -0.5
        contrast = level - level.mean(dim=2, keepdim=True)  # the same through any fixed filter
        phases = *group_delay, *frequency, *_turn(shape, last_shape), *shape
        return torch.stack([level * 0.5, contrast, *phases], dim=1), power[:, :, 1:]


class ForExport(nn.Module):
    """Gives these outputs, with the conditions from 0 to 1, and then one for each maker."""

    OUTPUTS = ("logits", "weights", "conditions")

    def __init__(self, network: FrameNetwork, makers: nn.Linear | None) -> None:
        super().__init__()
        self.network, self.makers = network, makers

    def forward(self, waves: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(waves)
        log_odds = self.makers(outputs.embedding).unbind(dim=1) if self.makers else ()
        return outputs.logits, outputs.weights, outputs.conditions.sigmoid(), *log_odds


def _now_and_before(phasor: Phasor) -> tuple[Phasor, Phasor]:
    x, y = phasor
    return (x[:, :, 1:], y[:, :, 1:]), (x[:, :, :-1], y[:, :, :-1])


def _turn(to: Phasor, start: Phasor) -> Phasor:
    """Cosine and sine of a phase difference: no unwrapping, and zero in silence."""
    return to[0] * start[0] + to[1] * start[1], to[1] * start[0] - to[0] * start[1]


def _unmasked(count: int, device: torch.device) -> Tensor:
    chance, start, width = torch.rand(3, count, 1, 1, 1, device=device)
    above = torch.arange(BINS, device=device)[:, None] - start * BINS
    return (chance > MASKED_CHANCE) | (above < 0) | (above > width * WIDEST_MASK)
