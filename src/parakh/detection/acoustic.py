"""The models that judge by descriptors: alone (`acoustic`), or added to a network (`hybrid`)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, tee

import numpy as np

from parakh.audio import Samples, quality
from parakh.audio.activity import FRAME
from parakh.audio.chunks import cut_chunks
from parakh.audio.windows import Window, WindowCutter
from parakh.bundles import Bundle, load_bundle, refusal
from parakh.descriptors.describe import Describer, Description, measure
from parakh.descriptors.model import AcousticModel
from parakh.descriptors.registry import DESCRIPTORS, VERSION
from parakh.detection.calibration import Calibration
from parakh.detection.judges import OnSegment, WaveformJudge, load_settings
from parakh.detection.scorers import NOTHING, ScoredWindow, Scorer, evenly_scored
from parakh.detection.verdicts import Findings, Timeline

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
    except KeyError, TypeError, ValueError:
        raise refusal(bundle.folder, "its descriptor settings are damaged") from None


def shifted(window: ScoredWindow, shift: float) -> ScoredWindow:
    return replace(window, logits=window.logits + shift)


def mean_logit(windows: Iterable[ScoredWindow]) -> float:
    return sum((window.pooled() for window in windows), NOTHING).logit


class AcousticJudge:
    """Each channel is judged on its descriptors as a whole; windows only shape the timeline."""

    def __init__(self, bundle: Bundle, triage: bool) -> None:
        self.model, _ = load_acoustic(bundle)
        self.settings = load_settings(bundle, triage)
        # What windows are judged by while the whole is not yet known.
        self.scorer: Scorer = self._score_window
        self.live_settings = self.settings

    def shift(self, windows: Sequence[ScoredWindow], acoustic_logit: float) -> float:
        return acoustic_logit - mean_logit(windows)

    def __call__(self, blocks: Iterator[Samples], threads: int, on_segment: OnSegment) -> Findings:
        first = next(blocks)
        describers = [Describer() for _ in range(first.shape[1])]
        cutter, live = WindowCutter(len(describers)), Timeline(*self.live_settings)

        scored: dict[int, list[ScoredWindow]] = defaultdict(list)

        def hear(windows: Iterable[Window]) -> None:
            for window in map(self.scorer, windows):
                scored[window.channel].append(window)
                on_segment(live.add(window))

        def heard_blocks() -> Iterator[Samples]:
            for block in chain([first], blocks):
                hear(cutter.push(block))
                yield block
            hear(cutter.finish())

        copies = tee(heard_blocks(), len(describers))
        for chunks in zip(*map(cut_chunks, copies, range(len(copies)), strict=True), strict=True):
            for channel in scored:
                describers[channel].add(chunks[channel])
        timeline = Timeline(*self.settings)
        for channel, windows in scored.items():
            shift = self.shift(windows, self.model.logit(describers[channel].description()))
            for window in windows:
                timeline.add(shifted(window, shift))
        return timeline.conclude()

    def _score_window(self, window: Window) -> ScoredWindow:
        samples = window.samples
        values = UNDESCRIBED.descriptors | measure(samples, np.ones(len(samples) // FRAME, bool))
        logit = self.model.logit(Description(0, *quality.measure(samples), values))
        return evenly_scored(window, logit)


class HybridJudge(AcousticJudge):
    """The network scores each window, and the descriptors lift or lower the whole channel."""

    def __init__(self, bundle: Bundle, triage: bool) -> None:
        super().__init__(bundle, triage)
        try:
            self.weight = float(bundle.config["acoustic_weight"])
            name, sha256 = (str(bundle.config["network"][key]) for key in ("model", "graph_sha256"))
        except KeyError, TypeError, ValueError:
            raise refusal(bundle.folder, "its fusion settings are damaged") from None
        base = load_bundle(name if name == "default" else bundle.folder / name, ["waveform"])
        if base.config["graph_sha256"] != sha256:
            raise refusal(bundle.folder, f"the network {name} has changed since it was fitted")
        network = WaveformJudge(base, triage)
        self.scorer, self.live_settings = network.scorer, network.live_settings

    def shift(self, windows: Sequence[ScoredWindow], acoustic_logit: float) -> float:
        return self.weight * acoustic_logit
