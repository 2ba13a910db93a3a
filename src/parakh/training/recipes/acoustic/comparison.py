"""The acoustic, default and hybrid models side by side, as Markdown."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from parakh.errors import ParakhError
from parakh.lab.clips import INDIC
from parakh.lab.intervals import Estimate, percentile_interval, resampled_weights
from parakh.lab.measure import Judged, error_rates, outcome
from parakh.lab.metrics import DetCurve, eer
from parakh.lab.study.table import CLEAN
from parakh.markdown import markdown_table
from parakh.training.recipes.acoustic.fit import CANDIDATES, fit_terms, table_logits
from parakh.training.recipes.acoustic.fusion import MODELS, folds, fusion_weight

FEWEST_OF_FAMILY = 10


def compare(train: pd.DataFrame, heard: pd.DataFrame, judged: Mapping[str, Judged]) -> str:
    """`judged` holds each model's cross-validated results, all in one order."""
    trials = [trial for trial, _ in judged["default"]]
    default, hybrid = (np.array([outcome(each)[0] for _, each in judged[m]]) for m in MODELS[1:])
    labels = pd.DataFrame(
        [(t.clip.label, t.clip.group) for t in trials], columns=["label", "group"]
    )
    return "\n\n".join(
        [
            _by_channel(judged),
            f"Over all channels, fusion changes the EER by {eer_change(labels, default, hybrid)}. "
            + _best_descriptor(heard),
            _by_family(train, heard),
        ]
    )


def _by_channel(judged: Mapping[str, Judged]) -> str:
    rates = {model: error_rates(results) for model, results in judged.items()}
    indic = {
        model: error_rates(results, lambda clip: clip.language in INDIC)
        for model, results in judged.items()
    }
    rows = []
    for channel in sorted(rates["default"], key=lambda name: (name != CLEAN, name)):
        for model in MODELS:
            own = rates[model][channel]
            shares = [own["eer"], indic[model].get(channel, {}).get("eer")]
            shares += [own["real_called_fake"], own["fake_called_real"], own["decided"]]
            rows.append(
                [
                    f"`{channel}`",
                    model,
                    *("–" if x is None else Estimate(**x).percent() for x in shares),
                ]
            )
    header = ["EER", "EER, Indic", "Real called fake", "Fake called real", "Decided"]
    return markdown_table(["Channel", "Model", *header], rows, figures=len(header))


def eer_change(clips: pd.DataFrame, before: np.ndarray, after: np.ndarray) -> str:
    def points(weights: np.ndarray | None) -> np.ndarray:
        old, new = (
            DetCurve(each, clips["label"] == "fake", weights).eer() for each in (before, after)
        )
        return 100 * (new - old)

    draws = resampled_weights(pd.factorize(clips["group"])[0], np.random.default_rng(0))
    low, high = percentile_interval(np.concatenate([points(block) for block in draws]))
    return f"{points(None):+.1f} points (95% interval {low:+.1f} to {high:+.1f})"


def fused_logits(
    heard: pd.DataFrame, splits: Iterable[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """The network's logit plus `other`, by a weight from other sources."""
    weights = np.zeros(len(heard))
    for seen, held in splits:
        weights[held] = fusion_weight(heard.iloc[seen], "other")
    return (heard["network"] + weights * heard["other"]).to_numpy()


def _best_descriptor(heard: pd.DataFrame) -> str:
    slim, splits = heard[["path", "label", "source", "network"]], folds(heard)
    is_fake, fused = heard["label"] == "fake", {}
    for name in CANDIDATES:
        rank = (heard[name].rank(pct=True) - 0.5).fillna(0)
        towards_fake = 1 if rank[is_fake].mean() > 0 else -1
        fused[name] = fused_logits(slim.assign(other=towards_fake * rank), splits)
    best = min(fused, key=lambda name: eer(fused[name], is_fake))
    change = eer_change(heard, heard["network"].to_numpy(), fused[best])
    return (
        f"The best of {len(fused)} descriptors added alone, `{best}`, changes it by "
        f"{change}; picking the best flatters it."
    )


def _by_family(train: pd.DataFrame, heard: pd.DataFrame) -> str:
    is_fake, clean = heard["label"] == "fake", heard["channel"] == CLEAN
    splits, rows = folds(heard), []
    for family, count in sorted(heard["family"][is_fake & clean].value_counts().items()):
        own = (is_fake & (heard["family"] == family)).to_numpy()
        others_remain = all((is_fake & ~own).iloc[seen].any() for seen, _ in splits)
        if family in ("", "unknown") or count < FEWEST_OF_FAMILY or not others_remain:
            continue
        rest = train[(train["label"] == "real") | (train["family"] != family)]
        try:
            unseen = table_logits(*fit_terms(rest), heard)
        except ParakhError:  # too few clips remain without this family
            unseen = np.zeros(len(heard))
        hybrid = fused_logits(
            heard.assign(other=unseen), [(s[~own[s]], held) for s, held in splits]
        )
        counted = clean & (own | ~is_fake)
        scores = heard["acoustic"], unseen, heard["network"], hybrid
        figures = (f"{eer(each[counted], is_fake[counted]):.1%}" for each in scores)
        rows.append([family, str(count), *figures])
    header = ["Acoustic, seen", "Acoustic, left out", "Default, seen", "Hybrid, left out"]
    return markdown_table(["EER on family", "Fakes", *header], rows, figures=1 + len(header))
