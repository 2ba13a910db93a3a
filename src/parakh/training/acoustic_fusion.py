"""Calibrating the acoustic and hybrid models on held-out clips, cross-validated by source."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from parakh.audio.passages import read_mono
from parakh.bundles import Bundle
from parakh.detection.acoustic import conclude
from parakh.detection.calibration import STRONGEST_SCORE, Heard, pooled, read_settings
from parakh.detection.listening import network_logit
from parakh.detection.result import ChannelResult
from parakh.errors import ErrorCode, ParakhError
from parakh.lab.manifest import COLUMNS, Clip
from parakh.training.acoustic import even_weights
from parakh.training.calibrate import calibrate
from parakh.training.trials import Trial, hear_through

FOLDS = 5
MODELS = ("acoustic", "default", "hybrid")
# Descriptors of two seconds are too unsteady to find a splice by.
NO_PASSAGES = {
    "calibration": dict.fromkeys(["passage_slope", "passage_offset", "passage_allowance"], 0.0),
    "point": dict.fromkeys(["passage_suspect_above", "passage_fake_above"], STRONGEST_SCORE),
}


def hear_table(table: pd.DataFrame, network: Bundle, track: Callable) -> pd.DataFrame:
    """The rows with speech, each with its `trial` by the network and that one's pooled logit."""
    logit, trials = network_logit(network.session()), {}
    for path, rows in track(table[table["snr_db"].notna()].groupby("path"), "Scoring"):
        try:
            samples = read_mono(path)
        except ParakhError as error:
            raise ParakhError(error.code, f"{path}: {error.message}") from None
        clip = Clip(**rows.iloc[0][COLUMNS])
        for index, channel in rows["channel"].items():
            if trial := hear_through(clip, samples, channel, logit):
                trials[index] = trial
    return table.loc[list(trials)].assign(
        trial=list(trials.values()),
        group=[trial.clip.group for trial in trials.values()],
        network=[pooled(trial.windows).logit for trial in trials.values()],
    )


def folds(heard: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    groups = heard.groupby("label")["group"].nunique()
    if len(groups) < 2 or groups.min() < FOLDS:
        message = f"Calibration needs real and fake clips from {FOLDS} sources each."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    return list(StratifiedGroupKFold(FOLDS).split(heard, heard["label"], heard["group"]))


def fusion_weight(heard: pd.DataFrame, column: str) -> float:
    """What one unit of `column` is worth in the network's logit. It never counts in reverse."""
    inputs, weights = heard[["network", column]].to_numpy(), even_weights(heard) * len(heard)
    fit = LogisticRegression().fit(inputs, heard["label"] == "fake", weights)
    network, other = fit.coef_[0]
    return max(float(other), 0) / max(float(network), 0.01)


@dataclass(frozen=True)
class Fitted:
    model: str
    weight: float
    settings: dict[str, Any]  # the calibration and thresholds of a config

    def judge(self, heard: pd.DataFrame, triage: bool) -> Iterator[tuple[Trial, ChannelResult]]:
        settings = read_settings(self.settings, triage)
        for trial, shift in zip(
            heard["trial"], _shifts(self.model, self.weight, heard), strict=True
        ):
            yield trial, conclude(trial.windows, {0: shift}, *settings).channels[0]


def fit(model: str, heard: pd.DataFrame, network: Mapping[str, Any]) -> Fitted:
    """`heard` needs a column of `acoustic` logits. `network` is that bundle's config."""
    weight = fusion_weight(heard, "acoustic") if model == "hybrid" else 0.0
    trials = [
        replace(trial, windows=_shifted(trial.windows, shift, whole=model == "acoustic"))
        for trial, shift in zip(heard["trial"], _shifts(model, weight, heard), strict=True)
    ]
    settings = calibrate(trials)
    # Splices are found by the network alone, under its own settings.
    alone = model == "acoustic"
    passages = NO_PASSAGES["calibration"] if alone else network["calibration"]
    settings["calibration"] |= {key: passages[key] for key in NO_PASSAGES["calibration"]}
    for name, point in settings["thresholds"].items():
        passages = NO_PASSAGES["point"] if alone else network["thresholds"][name]
        point |= {key: passages[key] for key in NO_PASSAGES["point"]}
    return Fitted(model, weight, settings)


def cross_validate(
    model: str, heard: pd.DataFrame, network: Mapping[str, Any]
) -> dict[bool, list[tuple[Trial, ChannelResult]]]:
    """Without and with triage, each trial's result under a fit that never saw its source."""
    results: dict[bool, list[tuple[Trial, ChannelResult]]] = {False: [], True: []}
    for seen, held in folds(heard):
        fitted = fit(model, heard.iloc[seen], network)
        for triage, judged in results.items():
            judged += fitted.judge(heard.iloc[held], triage)
    return results


def _shifts(model: str, weight: float, heard: pd.DataFrame) -> pd.Series:
    if model == "acoustic":
        return heard["acoustic"] - heard["network"]
    return weight * heard["acoustic"]


def _shifted(windows: Sequence[Heard], shift: float, *, whole: bool) -> list[Heard]:
    kept = [pooled(windows)] if whole else windows
    return [window._replace(logit=window.logit + shift) for window in kept]
