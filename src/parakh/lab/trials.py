"""A network's frame scores for labelled clips in each condition: what calibration is fitted on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from parakh.audio.decode import open_recording
from parakh.audio.degrade import Acoustics
from parakh.audio.windows import cut_windows
from parakh.batch.journal import Journal, Record
from parakh.batch.run import Run
from parakh.detection.scorers import Conditions, ScoredWindow, Scorer, network_scorer
from parakh.lab.channels import through
from parakh.lab.clips import Clip
from parakh.lab.table import fill_table
from parakh.runtime import open_session


@dataclass(frozen=True)
class Trial:
    """One clip in one condition."""

    clip: Clip
    channel: str
    windows: list[ScoredWindow]  # none if no speech was found
    parts: frozenset[Clip] = frozenset()  # of a recording that is joined from clips


def run_trials(
    graph: Path,
    wanted: Mapping[Clip, Sequence[str]],
    acoustics: Acoustics,
    file: Path | None,
    run: Run,
) -> list[Trial]:
    """Each readable clip through its channels, in order, resuming from `file`."""
    sha256 = hashlib.sha256(graph.read_bytes()).hexdigest()
    journal = Journal(file, f"trials graph={sha256[:16]} {acoustics.stamp}") if file else None
    job = partial(_hear, graph.absolute(), sha256, acoustics)
    found = {
        clip: [Trial(clip, c, list(map(_window, record["conditions"][c]))) for c in wanted[clip]]
        for clip, record in fill_table(job, wanted, journal, run)
        if not record.get("error")
    }
    return [trial for clip in wanted for trial in found.get(clip, ())]


@cache
def _scorer(graph: Path, sha256: str) -> Scorer:
    return network_scorer(open_session(graph.read_bytes(), gpu=True))


def _hear(
    graph: Path, sha256: str, acoustics: Acoustics, path: str, channels: Sequence[str]
) -> Record:
    with open_recording(path) as recording:
        blocks = list(recording.blocks())
    scorer = _scorer(graph, sha256)
    return {
        name: [_cell(scorer(w)) for w in cut_windows(through(name, blocks, acoustics=acoustics))]
        for name in channels
    }


def _cell(window: ScoredWindow) -> list:
    frames = np.array([window.is_speech, window.logits, window.weights], float).round(3).tolist()
    measures = np.round([window.snr_db, window.bandwidth_hz, *window.conditions], 3).tolist()
    return [window.channel, window.first_frame, frames, measures, window.makers]


def _window(cell: list) -> ScoredWindow:
    channel, first_frame, frames, (snr_db, bandwidth_hz, *conditions), makers = cell
    is_speech, logits, weights = np.array(frames)
    heard = snr_db, bandwidth_hz, Conditions(*conditions), makers
    return ScoredWindow(channel, first_frame, is_speech > 0, logits, weights, *heard)
