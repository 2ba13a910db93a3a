"""A finished graph's window scores for clips that it never trained on, through each channel."""

from collections.abc import Sequence
from dataclasses import dataclass

from parakh.audio import Samples
from parakh.audio.degrade import Channel
from parakh.audio.passages import as_passage, read_mono
from parakh.detection.calibration import Heard
from parakh.detection.listening import Logit, listen, network_logit
from parakh.errors import ParakhError
from parakh.lab.manifest import Clip
from parakh.runtime import open_session
from parakh.training.store import Track

EVERYDAY_CHANNELS = ("clean", "opus:16", "mulaw")
HARSH_CHANNELS = ("noise:15", "replay")
LONGEST_TRIAL_S = 10


@dataclass(frozen=True)
class Trial:
    clip: Clip
    channel: str
    windows: list[Heard]


def run_trials(graph: bytes, clips: Sequence[Clip], track: Track) -> list[Trial]:
    logit, trials = network_logit(open_session(graph, gpu=True)), []
    for clip in track(clips, "Scoring"):
        try:
            samples = read_mono(clip.path, LONGEST_TRIAL_S)
        except ParakhError:
            continue
        for channel in EVERYDAY_CHANNELS + HARSH_CHANNELS:
            if trial := hear_through(clip, samples, channel, logit):
                trials.append(trial)
    return trials


def hear_through(clip: Clip, samples: Samples, channel: str, logit: Logit) -> Trial | None:
    """None if the channel leaves no speech to find."""
    windows = as_passage(Channel.parse(channel)(samples)[:, None]).windows
    return Trial(clip, channel, list(listen(windows, logit))) if windows else None
