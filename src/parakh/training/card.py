"""The card and the loss plot that go with a trained bundle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from parakh.lab.cards import figures
from parakh.lab.manifest import Clip
from parakh.training.checkpoints import History

NETWORKS = {
    "waveform": (
        "A convolutional network on magnitude and phase, which scores every 32 ms of speech and "
        "says how well it can hear. The score is a calibrated likelihood ratio."
    ),
    "reference": (
        'The LSTM of Ghotekar et al., "Deepfake-audio Detection for Indian Language". It hears '
        "the first 2 s, is not calibrated and never abstains."
    ),
}


def write_card(config: Mapping[str, Any], clips: Sequence[Clip]) -> str:
    labels = Counter(clip.label for clip in clips)
    return "\n\n".join(
        [
            f"# Model card\n\n{NETWORKS[config['kind']]}",
            f"## Data\n\n{labels['real']:,} real and {labels['fake']:,} synthetic clips. The terms "
            "of those recordings may bind this model too.",
            f"## Figures\n\n{figures(config) or 'Measure it with `parakh evaluate`.'}",
            "## Limits\n\nExpect more errors on voices, generators and channels unlike the "
            "training data. Thresholds set on few clips are loose.\n",
        ]
    )


def plot_losses(history: History, path: Path) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(history.done, history.training_loss, ".-", label="Training")
    axes.plot(history.done, history.validation_loss, ".--", label="Validation")
    axes.set(xlabel=history.unit.capitalize(), ylabel="Loss")
    axes.legend()
    figure.savefig(path, dpi=100)
