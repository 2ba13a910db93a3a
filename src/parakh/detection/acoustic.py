"""The models that judge by descriptors: alone (`acoustic`), or added to a network (`hybrid`)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, tee

import numpy as np

from parakh.audio import Samples, quality
from parakh.audio.activity import FRAME
from parakh.audio.passages import cut_passages
from parakh.audio.windows import Window, WindowCutter, cut_windows
from parakh.bundles import Bundle, load_bundle, refusal
from parakh.descriptors.describe import Describer, Description, measure
from parakh.descriptors.model import AcousticModel
from parakh.descriptors.registry import DESCRIPTORS, VERSION
from parakh.detection.calibration import Calibration, Heard, OperatingPoint, pooled
from parakh.detection.judges import Findings, OnSegment, WaveformJudge, load_settings
from parakh.detection.listening import Logit, listen
from parakh.detection.result import Segment
from parakh.detection.verdicts import Timeline

UNDESCRIBED = Description(0, None, None, dict.fromkeys(DESCRIPTORS))


def load_acoustic(bundle: Bundle) -> tuple[AcousticModel, Calibration]:
    """The model on descriptors that both kinds hold, and its calibration when it stands alone."""
    try:
        section = bundle.config["acoustic"]
        if section["descriptors_version"] != VERSION:
            raise refusal(bundle.folder, "it was fitted on another version's descriptors")
        model = AcousticModel.read(bundle.session(), section)
        model.logit(UNDESCRIBED)
        return model, Calibration(**section["calibration"])
    except (KeyError, TypeError, ValueError):
        raise refusal(bundle.folder, "its descriptor settings are damaged") from None


@dataclass(frozen=True)
class ShiftedCalibration(Calibration):
    """Adds a constant to each channel's logits, which the search for splices does not see."""

    shifts: Mapping[int, float] = field(default_factory=dict)

    def score(self, heard: Heard) -> float:
        return super().score(heard._replace(logit=heard.logit + self.shifts[heard.channel]))


def conclude(
    windows: Sequence[Heard],
    shifts: Mapping[int, float],
    calibration: Calibration,
    point: OperatingPoint,
) -> Findings:
    timeline = Timeline(ShiftedCalibration(**vars(calibration), shifts=shifts), point)
    for window in windows:
        timeline.add(window)
    return Findings.of(timeline)


class AcousticJudge:
    """Each channel is judged on its descriptors as a whole; windows only shape the timeline."""

    def __init__(self, bundle: Bundle, triage: bool) -> None:
        self.model, _ = load_acoustic(bundle)
        self.settings = load_settings(bundle, triage)
        # What windows are judged by while the whole is not yet known.
        self.logit: Logit = self._window_logit
        self.live_settings = self.settings

    def shift(self, windows: Sequence[Heard], acoustic_logit: float) -> float:
        return acoustic_logit - pooled(windows).logit

    def segments(self, blocks: Iterator[Samples]) -> Iterator[Segment]:
        return map(Timeline(*self.live_settings).add, listen(cut_windows(blocks), self.logit))

    def __call__(self, blocks: Iterator[Samples], threads: int, on_segment: OnSegment) -> Findings:
        first = next(blocks)
        describers = [Describer() for _ in range(first.shape[1])]
        cutter, live = WindowCutter(len(describers)), Timeline(*self.live_settings)

        def hear(windows: Iterable[Window]) -> None:
            for window in listen(windows, self.logit):
                on_segment(live.add(window))

        def heard_blocks() -> Iterator[Samples]:
            for block in chain([first], blocks):
                hear(cutter.push(block))
                yield block
            hear(cutter.finish())

        copies = tee(heard_blocks(), len(describers))
        for passages in zip(*map(cut_passages, copies, range(len(copies))), strict=True):
            for channel in {window.channel for window in live.windows}:
                describers[channel].add(passages[channel])
        shifts = {
            channel: self.shift(
                [window for window in live.windows if window.channel == channel],
                self.model.logit(describers[channel].description()),
            )
            for channel in {window.channel for window in live.windows}
        }
        return conclude(live.windows, shifts, *self.settings)

    def _window_logit(self, samples: Samples) -> float:
        values = UNDESCRIBED.descriptors | measure(samples, np.ones(len(samples) // FRAME, bool))
        return self.model.logit(Description(0, *quality.measure(samples), values))


class HybridJudge(AcousticJudge):
    """The network scores each window, and the descriptors lift or lower the whole channel."""

    def __init__(self, bundle: Bundle, triage: bool) -> None:
        super().__init__(bundle, triage)
        try:
            self.weight = float(bundle.config["acoustic_weight"])
            name, sha256 = (str(bundle.config["network"][key]) for key in ("model", "graph_sha256"))
        except (KeyError, TypeError, ValueError):
            raise refusal(bundle.folder, "its fusion settings are damaged") from None
        base = load_bundle(name, ["waveform"])
        if base.config["graph_sha256"] != sha256:
            raise refusal(bundle.folder, f"the network {name} has changed since it was fitted")
        network = WaveformJudge(base, triage)
        self.logit, self.live_settings = network.logit, network.settings

    def shift(self, windows: Sequence[Heard], acoustic_logit: float) -> float:
        return self.weight * acoustic_logit
