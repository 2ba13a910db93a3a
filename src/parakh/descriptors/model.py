"""The acoustic model: a sum of one curve for each descriptor, in each band of quality.

Its graph maps `values` (clips, descriptors) and `band` (clips,) to each descriptor's term, which
is zero for typical real speech of that band, and when unmeasured.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parakh.descriptors.bands import BANDS, band_index
from parakh.descriptors.describe import Description
from parakh.runtime import Session


@dataclass(frozen=True)
class Reference:
    """What the study found of one descriptor in one band."""

    real_low: float
    real_median: float
    real_high: float
    direction: str
    threshold: float
    p_real: float
    p_df: float


@dataclass(frozen=True)
class AcousticModel:
    session: Session
    names: Sequence[str]
    intercepts: Sequence[float]  # these two follow BANDS
    references: Sequence[Mapping[str, Reference]]

    @classmethod
    def read(cls, session: Session, section: Mapping[str, Any]) -> AcousticModel:
        bands = [section["bands"][name] for name in BANDS]
        references = [
            {name: Reference(**fields) for name, fields in band["reliable"].items()}
            for band in bands
        ]
        return cls(session, section["names"], [float(b["intercept"]) for b in bands], references)

    def terms(self, values: np.ndarray, bands: np.ndarray) -> np.ndarray:
        inputs = {"values": values.astype(np.float32), "band": bands.astype(np.int64)}
        return self.session.run(None, inputs)[0].astype(float)

    def logits(self, values: np.ndarray, bands: np.ndarray) -> np.ndarray:
        return np.take(self.intercepts, bands) + self.terms(values, bands).sum(axis=1)

    def inputs(self, description: Description) -> tuple[np.ndarray, np.ndarray]:
        values = np.array([[description.descriptors[name] for name in self.names]], float)
        return values, band_index([description.snr_db or 0], [description.bandwidth_hz or 0])

    def logit(self, description: Description) -> float:
        return self.logits(*self.inputs(description)).item()
