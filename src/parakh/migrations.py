"""Bringing a stored bundle's config up to the present format, in memory."""

from collections.abc import Callable, Mapping
from typing import Any

Config = dict[str, Any]

RETIRED_NETWORK = "508470ee67f899b2e393fe87dedc6e0e5092da33d47e7eca30cd2339b4a25744"  # 0.1.0's
FORMAT_1_TERMS = ("constant", "shortness", "low_snr", "low_bandwidth")
# Format 1 sought passages by another method, whose settings do not carry over. Without settings
# of its own, a passage is scored as a recording would be. It is `fake` this far over a recording's
# threshold, and doubtful this far under it.
CAUTIOUS_PASSAGES, CAUTION = {"own_score": 1.0}, 1.0


def migrated(config: Config) -> Config:
    """Raises KeyError, TypeError or ValueError if it is damaged."""
    while config["format"] in STEPS:
        config = STEPS[config["format"]](config) | {"format": config["format"] + 1}
    return config


def names_retired_network(config: Config) -> bool:
    """Format 1's hybrids held no network, and named the shipped one by its checksum."""
    return config.get("network") == {"model": "default", "graph_sha256": RETIRED_NETWORK}


def onto_network(hybrid: Config, network: Mapping[str, Any]) -> Config:
    """The hybrid on another network, with the descriptors worth as much in the score as before.

    It takes that network's calibration and thresholds, and drops figures that no longer hold.
    """
    if network["graph_sha256"] == hybrid["network"]["graph_sha256"]:
        return hybrid
    old, new = (each["calibration"]["slopes"]["constant"] for each in (hybrid, network))
    return {key: value for key, value in hybrid.items() if "error_rates" not in key} | {
        "network": {"model": "default", "graph_sha256": network["graph_sha256"]},
        "acoustic_weight": hybrid["acoustic_weight"] * old / new,
        "calibration": network["calibration"],
        "thresholds": network["thresholds"],
    }


def _from_format_1(config: Config) -> Config:
    new = dict(config)
    if "calibration" in config:
        new["calibration"] = _named_terms(config["calibration"])
        new["thresholds"] = {name: _thresholds(old) for name, old in config["thresholds"].items()}
    if "acoustic" in config:
        section = config["acoustic"]
        new["acoustic"] = section | {"calibration": _named_terms(section["calibration"])}
    for table in ("error_rates", "indic_error_rates", "triage_error_rates"):
        if table in config:
            new[table] = {channel: _estimates(row) for channel, row in config[table].items()}
    return new


def _named_terms(old: Config) -> Config:
    named = {key: dict(zip(FORMAT_1_TERMS, old[key], strict=True)) for key in ("slopes", "offsets")}
    return named | {"passages": CAUTIOUS_PASSAGES if old["passage_slope"] else None}


def _thresholds(old: Config) -> Config:
    return {
        "real_below": old["real_below"],
        "fake_above": old["fake_above"],
        "passage_suspect_above": old["fake_above"] - CAUTION,
        "passage_fake_above": old["fake_above"] + CAUTION,
        "running_margin": CAUTION,
        "running_passage_margin": CAUTION,
    }


def _estimates(row: Config) -> Config:
    """Format 1 kept neither counts nor intervals."""
    unknown = dict.fromkeys(["low", "high", "count"]) | {"of": row["clips"]}
    return {name: {"value": value} | unknown for name, value in row.items() if name != "clips"}


STEPS: dict[int, Callable[[Config], Config]] = {1: _from_format_1}
