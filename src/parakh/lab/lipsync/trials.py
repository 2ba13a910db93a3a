"""Lip sync on its own: each video with its own sound, with that delayed, and with another's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ
from parakh.errors import ErrorCode, ParakhError
from parakh.lab.lipsync.takes import Take, others
from parakh.lab.metrics import eer
from parakh.markdown import markdown_table
from parakh.video.result import FRAME_MS, SyncResult, SyncVerdict
from parakh.video.sync import SyncModel

DELAY_MS = 240
SWAPS = 3

HeldOut = Mapping[str, SyncModel]  # for each origin, a model that never saw it


@dataclass(frozen=True)
class Trial:
    origin: str
    own: SyncResult
    delayed: SyncResult
    swapped: tuple[SyncResult, ...]
    beside_another: SyncResult  # a second talking face is in the picture


def load_held_out(folder: Path, origins: Iterable[str]) -> HeldOut:
    models = [SyncModel(bundle) for bundle in sorted(folder.glob("fold-*"))]
    held_out = {name: model for model in models for name in model.bundle.config.get("left_out", ())}
    if missing := sorted(set(origins) - set(held_out)):
        message = f"No model in {folder} left out {missing[0]}; train them on this manifest."
        raise ParakhError(ErrorCode.BAD_MODEL, message)
    return held_out


def measure(take: Take, models: HeldOut, sound_of: Take | None = None) -> SyncResult:
    model = models[take.origin]
    return model.conclude(take.stretches(model.embed, (sound_of or take).sound))


def run_trial(take: Take, takes: Sequence[Take], models: HeldOut) -> Trial:
    samples, donors = take.passage.samples, others(takes, take, SWAPS)
    delayed = np.pad(samples, (DELAY_MS * SAMPLE_RATE_HZ // 1000, 0))[: len(samples)]
    return Trial(
        take.origin,
        measure(take, models),
        measure(take.with_samples(delayed), models),
        tuple(measure(take, models, donor) for donor in donors),
        measure(replace(take, tracks=donors[0].tracks + take.tracks), models),
    )


def share(flags: Iterable[bool]) -> str:
    return f"{np.mean(list(flags)):.0%}"


def origin_table(trials: Sequence[Trial]) -> str:
    groups = {
        origin: [trial for trial in trials if trial.origin == origin]
        for origin, _ in Counter(trial.origin for trial in trials).most_common()
    }
    header = ["Origin left out", "Clips", "`in_sync`", f"{DELAY_MS} ms delay found", "EER of LSE-C"]
    return markdown_table(header, map(_origin_row, [*groups.items(), ("**All**", trials)]))


def verdict_table(trials: Sequence[Trial]) -> str:
    kinds = {
        "Its own": [trial.own for trial in trials],
        "Its own, with a second talking face": [trial.beside_another for trial in trials],
        f"Its own, {DELAY_MS} ms late": [trial.delayed for trial in trials],
        "Another clip's": [result for trial in trials for result in trial.swapped],
    }
    header = ["Sound", "Trials", "`in_sync`", "Constant offset", "No match", "Undecided"]
    rows = (
        [kind, len(results), *_outcomes(results), *_medians(results)]
        for kind, results in kinds.items()
    )
    return markdown_table([*header, "Median LSE-C", "Median LSE-D"], rows)


def _origin_row(group: tuple[str, Sequence[Trial]]) -> list[object]:
    origin, trials = group
    swapped = [result for trial in trials for result in trial.swapped]
    scores = [-(result.lse_c or 0) for result in [*(trial.own for trial in trials), *swapped]]
    return [
        origin,
        len(trials),
        share(trial.own.verdict == SyncVerdict.IN_SYNC for trial in trials),
        share(map(_delay_found, trials)),
        f"{eer(scores, [False] * len(trials) + [True] * len(swapped)):.1%}",
    ]


def _delay_found(trial: Trial) -> bool:
    before_ms, after_ms = trial.own.offset_ms, trial.delayed.offset_ms
    if before_ms is None or after_ms is None:
        return False
    return abs(after_ms - before_ms - DELAY_MS) <= FRAME_MS


def _outcomes(results: Sequence[SyncResult]) -> Iterator[str]:
    out_of_sync = np.array([result.verdict == SyncVerdict.OUT_OF_SYNC for result in results])
    in_sync = np.array([result.verdict == SyncVerdict.IN_SYNC for result in results])
    unmatched = np.array([result.lips_do_not_match for result in results])
    return map(share, (in_sync, out_of_sync & ~unmatched, unmatched, ~in_sync & ~out_of_sync))


def _medians(results: Sequence[SyncResult]) -> list[str]:
    figures = np.array([(result.lse_c, result.lse_d) for result in results], float)
    return [f"{median:.2f}" for median in np.nanmedian(figures, axis=0)]
