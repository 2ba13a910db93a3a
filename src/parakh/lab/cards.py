"""The figures of a bundle's config, and the same as the Markdown of its card."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from parakh.lab import evaluation
from parakh.lab.clips import Clip
from parakh.lab.intervals import Estimate
from parakh.lab.scoring import Scores
from parakh.markdown import markdown_table

TABLES = {
    "error_rates": "All clips",
    "indic_error_rates": "Hindi, Marathi, Punjabi and Bengali",
    "triage_error_rates": "All clips, with `--triage`",
}
RATES = {
    "eer": "EER",
    "real_called_fake": "Real called fake",
    "fake_called_real": "Fake called real",
    "fakes_caught": "Fakes caught",
    "decided": "Decided",
}
FIGURE_KEYS = (
    *TABLES,
    "passage_rates",
    "doubted_clips",
    "trusted_passage_rates",
    "missed_generators",
    "maker_rates",
    "error_rates_method",
)
MAKER_RATES = {"right": "Names that are right", "named": "Those makers' clips named"}
MAKER_ROWS = {
    "cross_validated": "Training's fakes, with sources left out of the head",
    "clean": "Unseen clips called fake",
    "degraded": "The same, through the other channels",
}
PASSAGE_RATES = {"fake": "Called fake", "placed": "And placed", "real": "Called real"}


def rates_of(clips: Sequence[Clip], scores: Scores) -> dict[str, dict]:
    """Those of RATES that these clips define, each with its count and interval."""
    metrics = evaluation.figures(*evaluation.labels_and_groups(clips), scores).metrics
    return {name: asdict(estimate) for name in RATES if (estimate := metrics[name])}


def figures(config: Mapping[str, Any]) -> str:
    if "error_rates" not in config:
        return ""
    parts = [f"{config['error_rates_method']} Brackets are 95% confidence intervals."]
    for key, title in TABLES.items():
        if rows := [[f"`{name}`", *_cells(row, RATES)] for name, row in config[key].items()]:
            parts += [f"### {title}", _table(["Channel"], RATES, rows)]
    if scenarios := config.get("passage_rates"):
        parts += [
            "### Passages",
            "These recordings are joined from the same clips. Passages are placed if they cover "
            "the synthetic part with an intersection over union of 0.5 or more.",
            passage_table(scenarios),
        ]
    if scenarios and (doubted := config.get("doubted_clips")):
        parts += [
            "### Doubted labels",
            f"These clips are labelled real, and score above most fakes: {', '.join(doubted)}. "
            "Every figure above counts them as real. The threshold for passages is set without the "
            "recordings that hold one, and these are the real recordings that remain. Their rates "
            "flatter, since the model itself chose what to leave out.",
            passage_table(config["trusted_passage_rates"]),
        ]
    if makers := config.get("makers"):
        rates = makers | config.get("maker_rates", {})
        rows = [
            [t, *_cells(rates[key], MAKER_RATES)] for key, t in MAKER_ROWS.items() if key in rates
        ]
        named = ", ".join(makers["names"]) or "no maker, since these rates fell short"
        about = f"`resembles` can name {named}. Other generators are mixed in."
        parts += ["### Makers", about, _table(["Clips"], MAKER_RATES, rows)]
    if missed := config.get("missed_generators"):
        names = ", ".join(f"{name} ({caught} of {of})" for name, (caught, of) in missed.items())
        parts += ["### Generators that it misses", f"Under half of these are caught: {names}."]
    return "\n\n".join(parts)


def passage_table(scenarios: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [
        [scenario.capitalize(), f"`{channel}`", *_cells(row, PASSAGE_RATES)]
        for scenario, channels in scenarios.items()
        for channel, row in channels.items()
    ]
    return _table(["Recording", "Channel"], PASSAGE_RATES, rows)


def _cells(row: Mapping[str, Any], names: Mapping[str, str]) -> list[str]:
    return [Estimate(**row[name]).percent() if name in row else "" for name in names]


def _table(labels: Sequence[str], rates: Mapping[str, str], rows: Sequence[Sequence[str]]) -> str:
    return markdown_table([*labels, *rates.values()], rows, figures=len(rates))
