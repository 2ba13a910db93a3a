"""A study's table in which no descriptor means anything, for tests to plant effects in."""

import numpy as np
import pandas as pd

from parakh.descriptors.registry import DESCRIPTORS


def random_table(rows=2000, sources=40, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((rows, len(DESCRIPTORS))), columns=list(DESCRIPTORS))
    numbers = np.arange(rows)
    labels = {
        "path": numbers.astype(str),
        "label": np.where(numbers % 2, "fake", "real"),
        "source": (numbers % sources).astype(str),
    }
    rest = {"speaker": "", "language": "hi", "family": "vits", "channel": "clean"}
    return table.join(pd.DataFrame(labels | rest | {"snr_db": 30.0, "bandwidth_hz": 8000.0}))
