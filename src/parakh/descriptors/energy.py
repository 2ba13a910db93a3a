"""The energy-dynamic family: how the level rises, falls and rests."""

import numpy as np

from parakh.audio import decibels
from parakh.descriptors.family import Descriptor, Family
from parakh.descriptors.speech import HOP_S, STANDARD_LEVEL_DBOV, Speech
from parakh.descriptors.summaries import deviation, mean, median

STEEPEST_PERCENT = 10

DESCRIPTORS = (
    # These two come from the whole file as received, not from `measure`.
    Descriptor("loudness_lufs", "LUFS", "How loud the file is as received.", follows_gain=True),
    Descriptor("loudness_range_lu", "LU", "How much the loudness varies over seconds."),
    Descriptor("active_level_dbov", "dBov", "The level while speaking.", follows_gain=True),
    Descriptor("activity_factor", "", "The share of the time in which speech is active."),
    Descriptor("crest_factor_db", "dB", "How far the highest peak stands above the speech level."),
    Descriptor("frame_crest_db", "dB", "How peaked the waveform is within 32 ms."),
    Descriptor("level_sd_db", "dB", "How much the level varies from sound to sound."),
    Descriptor("attack_db_per_s", "dB/s", "How fast the sharpest onsets rise."),
    Descriptor("decay_db_per_s", "dB/s", "How fast the sharpest endings fall; a room slows them."),
    Descriptor("pause_floor_db", "dB", "The level of the pauses, against that of the speech."),
    Descriptor("pause_floor_sd_db", "dB", "How much the level varies within pauses."),
)


def measure(speech: Speech) -> dict[str, float]:
    slopes = (np.diff(speech.level_db) / HOP_S)[speech.active[1:] | speech.active[:-1]]
    steep_fall, steep_rise = np.percentile(slopes, [STEEPEST_PERCENT, 100 - STEEPEST_PERCENT])
    frames = np.square(speech.frames[speech.active])
    peaks = frames.max(axis=1)
    pauses_db = speech.level_db[~speech.active]
    return {
        "active_level_dbov": speech.level.level_dbov,
        "activity_factor": speech.level.activity_factor,
        "crest_factor_db": float(decibels(peaks.max())) - STANDARD_LEVEL_DBOV,
        "frame_crest_db": mean(decibels(peaks / frames.mean(axis=1))),
        "level_sd_db": deviation(speech.level_db[speech.active]),
        "attack_db_per_s": mean(slopes[slopes >= steep_rise]),
        "decay_db_per_s": -mean(slopes[slopes <= steep_fall]),
        "pause_floor_db": median(pauses_db),
        "pause_floor_sd_db": deviation(pauses_db),
    }


FAMILY = Family("energy-dynamic", DESCRIPTORS, measure)
