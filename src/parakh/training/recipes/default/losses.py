"""What the frame scores are trained towards. A stretch counts mostly by its mean, as in `check`."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as entropy

from parakh.training.recipes.default.network import Outputs

WRONG_LABELS = 0.02
SURE_FAKE, HIGHEST_REAL = 4.0, 0.0  # logits
FAKE_WEIGHT, REAL_WEIGHT = 0.1, 0.4  # the real clips are all that holds the rest in place


def label_loss(outputs: Outputs, is_fake: Tensor) -> Tensor:
    logits, weights = outputs.logits, _shares(outputs.weights)
    target = WRONG_LABELS + (1 - 2 * WRONG_LABELS) * is_fake
    by_frame, by_stretch = (
        entropy(each, target, weights, reduction="sum")
        for each in (logits, _stretch_means(logits, weights, is_fake))
    )
    return (0.35 * by_frame + 0.65 * by_stretch) / len(logits)


def correcting_loss(outputs: Outputs, is_fake: Tensor, start_logits: Tensor) -> Tensor:
    """Keeps the starting network's scores, but for the stretches where they fall short.

    On labels alone, a few clips of one generator would teach that every other one is real.
    """
    weights = _shares(outputs.weights)
    means = _stretch_means(start_logits, weights, is_fake)
    change = is_fake * (SURE_FAKE - means).relu() - (1 - is_fake) * (means - HIGHEST_REAL).relu()
    errors = (outputs.logits - start_logits - change).square()
    weights = weights * (is_fake * FAKE_WEIGHT + (1 - is_fake) * REAL_WEIGHT)
    return (weights * errors).sum(dim=1).mean()


def _shares(weights: Tensor) -> Tensor:
    return weights / weights.sum(dim=1, keepdim=True)


def _stretch_means(logits: Tensor, weights: Tensor, is_fake: Tensor) -> Tensor:
    """For each frame, over the frames of its crop that share its label."""
    alike = (is_fake[:, :, None] == is_fake[:, None, :]) * weights[:, None, :]
    return (alike * logits[:, None, :]).sum(dim=2) / alike.sum(dim=2)
