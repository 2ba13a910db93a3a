"""Calibrating a finished graph on clips that it never trained on, and measuring it there."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parakh.audio.degrade import Acoustics, Channel
from parakh.bundles import Bundle
from parakh.detection.calibration import read_settings
from parakh.errors import ParakhError
from parakh.files import write_bytes
from parakh.lab import measure
from parakh.lab.calibrate import calibrate
from parakh.lab.channels import CLEAN, FIELD_CHANNELS
from parakh.lab.clips import Clip
from parakh.lab.doubts import doubted_clips
from parakh.lab.manifest import require_both_labels
from parakh.lab.splices import Splice, write_splices
from parakh.lab.trials import Trial, run_trials
from parakh.training.data.store import digest
from parakh.training.recipes.job import Job

SPLICE_CHANNELS = (CLEAN, "opus:16", "mulaw")
MOST_SPLICES, CLIPS_A_SPLICE = 40, 6  # of each scenario in each fold


def calibrated(graph: bytes, unseen: Sequence[Clip], makers: Sequence[str], job: Job) -> dict:
    """The settings and figures of a config. The figures are of the job's calibration clips."""
    clips, reported = [*job.calibration, *unseen], set(job.calibration or unseen)
    folds, splices = measure.folds_of(clips), dict[Clip, Splice]()
    for fold in sorted(set(folds.values())):
        own = [clip for clip in clips if clip in reported and folds[clip.group] == fold]
        count, group = min(len(own) // CLIPS_A_SPLICE, MOST_SPLICES), f"fold-{fold}"
        splices |= write_splices(own, count, group, job.work / f"splices-{digest(own)}")
        folds[group] = fold
    acoustics = job.calibration_acoustics or job.acoustics
    channels = [name for name in FIELD_CHANNELS if _has_recordings(name, acoustics)]
    write_bytes(path := job.work / "model.onnx", graph)
    whole, spliced = (
        run_trials(path, wanted, acoustics, job.work / f"{name}.jsonl", job.run)
        for name, wanted in (
            ("clips", dict.fromkeys(clips, channels)),
            ("splices", dict.fromkeys(splices, SPLICE_CHANNELS)),
        )
    )
    spliced = [replace(trial, parts=splices[trial.clip].clips) for trial in spliced]
    require_both_labels(trial.clip for trial in whole if trial.windows)
    config = calibrate(whole, spliced)
    if not (left_out := measure.left_out_settings(whole, spliced, folds)):
        return config

    def judged(trials: Sequence[Trial], triage: bool = False) -> measure.Judged:
        return [(t, measure.judge(t, left_out[folds[t.clip.group]], triage)) for t in trials]

    shown = [trial for trial in whole if trial.clip in reported]
    standard, joins = judged(shown), judged(spliced)
    doubted = doubted_clips(whole, read_settings(config, triage=False)[0])
    trusted = [
        (t, found) for t, found in joins if not t.clip.is_fake and t.parts.isdisjoint(doubted)
    ]
    return (
        config
        | measure.clip_figures(standard, judged(shown, triage=True))
        | {
            "passage_rates": measure.splice_rates(joins, splices),
            "doubted_clips": [Path(clip.path).name for clip in doubted],
            "trusted_passage_rates": measure.splice_rates(trusted, splices),
            "missed_generators": measure.missed_generators(standard),
            "maker_rates": measure.maker_rates(standard, makers),
            "error_rates_method": (
                f"Measured on {len(reported):,} clips that the network never trained on, with "
                "calibration and thresholds cross-validated by source. The channels are simulated."
            ),
        }
    )


def inherited(graph: bytes, unseen: Sequence[Clip], start: Bundle, job: Job) -> dict:
    """For a fine-tuned graph. A user's few clips can check thresholds, and cannot set them."""
    settings = {key: start.config[key] for key in ("calibration", "thresholds")}
    write_bytes(path := job.work / "model.onnx", graph)
    trials = run_trials(path, dict.fromkeys(unseen, SPLICE_CHANNELS), job.acoustics, None, job.run)
    judged = [[(t, measure.judge(t, settings, triage)) for t in trials] for triage in (False, True)]
    method = (
        f"Measured on {len(unseen):,} clips that were held out of fine-tuning, under the "
        f"calibration and thresholds of {start.info.name}. The channels are simulated."
    )
    return settings | measure.clip_figures(*judged) | {"error_rates_method": method}


def _has_recordings(channel: str, acoustics: Acoustics) -> bool:
    try:
        return bool(Channel.parse(channel, acoustics))
    except ParakhError:
        return False
