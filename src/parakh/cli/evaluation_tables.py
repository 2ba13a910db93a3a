"""An evaluation as tables in a terminal. The long ones come first, so the summary stays in view."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

from rich.cells import cell_len, set_cell_size

from parakh.cli.terminal import printable, say
from parakh.lab.evaluation import Evaluation, Figures

NAMES = {
    "eer": "EER %",
    "auc": "AUC",
    "min_dcf": "minDCF",
    "cllr": "Cllr",
    "accuracy": "Accuracy %",
    "precision": "Precision %",
    "recall": "Recall %",
    "f1": "F1 %",
    "real_called_fake": "Real as fake %",
    "fake_called_real": "Fake as real %",
    "decided": "Decided %",
}
BRIEF = ("eer", "real_called_fake", "fake_called_real", "decided")
FOOTNOTE = """\
In brackets: 95% intervals. Accuracy, precision, recall and F1 force a choice at a score of 0;
the last three rows count verdicts. A clip without a score counts as a score of 0, and as wrong."""


def show_evaluation(conditions: Mapping[str, Evaluation]) -> None:
    received = next(iter(conditions.values()))
    for column, slices in reversed(received.by.items()):
        _show_slices(column.capitalize(), slices)
    if len(conditions) > 1:
        _show_slices("All clips", {name: one.overall for name, one in conditions.items()})
        _show_slices("Indic", {name: one.indic for name, one in conditions.items() if one.indic})
    confusion = received.overall.confusion
    _show_table(
        ["Label \\ verdict", *confusion["real"]],
        [[label, *map(str, counts.values())] for label, counts in confusion.items()],
    )
    pooled = {"All": received.overall} | ({"Indic": received.indic} if received.indic else {})
    counts = ["Real / fake clips", *(f"{one.real} / {one.fake}" for one in pooled.values())]
    rows = [[NAMES[name], *(_cell(one, name) for one in pooled.values())] for name in NAMES]
    _show_table(["As received", *pooled], [counts, *rows])
    say(FOOTNOTE)


def _show_slices(title: str, slices: Mapping[str, Figures]) -> None:
    rows = [
        [printable(name), str(one.real), str(one.fake), *(_cell(one, metric) for metric in BRIEF)]
        for name, one in slices.items()
    ]
    if rows:
        _show_table([title, "Real", "Fake", *(NAMES[metric] for metric in BRIEF)], rows)


def _cell(figures: Figures, metric: str) -> str:
    if not (estimate := figures.metrics[metric]):
        return "-"
    scale, digits = (100, 1) if NAMES[metric].endswith("%") else (1, 3)
    value, low, high = (f"{x * scale:.{digits}f}" for x in astuple(estimate))
    return f"{value} ({low}-{high})"


def _show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    # Padded here because Rich cuts figures short to fit a table to the terminal.
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        cells = (set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True))
        say("  ".join(cells).rstrip())
    say()
