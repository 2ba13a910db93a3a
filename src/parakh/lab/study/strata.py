"""The study repeated on parts of the table, to show which indicators hold."""

from collections.abc import Iterator

import pandas as pd

from parakh.descriptors.bands import BANDS, band_index
from parakh.lab.study.indicators import find_indicators
from parakh.lab.study.table import CLEAN

FEWEST_IN_STRATUM = 20  # of each label


def quality_strata(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Rows of every channel, by the quality that they were measured to have."""
    index = band_index(table["snr_db"], table["bandwidth_hz"])
    for place, name in enumerate(BANDS):
        yield name, table["snr_db"].notna() & (index == place)


def is_large_enough(labels: pd.Series) -> bool:
    return min((labels == label).sum() for label in ("real", "fake")) >= FEWEST_IN_STRATUM


def _strata(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series]]:
    clean, real = table["channel"] == CLEAN, table["label"] == "real"
    for name, rows in quality_strata(table):
        yield "quality", name, rows
    if not clean.all():
        yield "channel", CLEAN, clean & table["path"].isin(table["path"][~clean])
    for channel in sorted(set(table["channel"].unique()) - {CLEAN}):
        yield "channel", channel, table["channel"] == channel
    for language in sorted(set(table["language"].unique()) - {"", "und"}):
        yield "language", language, clean & (table["language"] == language)
    for family in sorted(set(table["family"][~real].unique()) - {""}):
        yield "generator family", family, clean & (real | (table["family"] == family))


def by_stratum(table: pd.DataFrame, overall: pd.DataFrame) -> pd.DataFrame:
    """The indicators of each stratum, and whether they point the way they do `overall`."""
    parts = [overall[:0].assign(by="", stratum="", same_direction=False)]
    for by, stratum, rows in _strata(table):
        if is_large_enough(table["label"][rows]):
            found = find_indicators(table[rows], list(overall["descriptor"]))
            same = found["direction"] == overall["direction"]
            parts.append(found.assign(by=by, stratum=stratum, same_direction=same))
    columns = ["by", "stratum", *overall.columns, "same_direction"]
    return pd.concat(parts, ignore_index=True)[columns]
