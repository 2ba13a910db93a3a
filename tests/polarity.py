"""A model whose answers a test can choose: it calls a voice fake when its peaks point upwards.

The whole path from file to verdict is real, and does not depend on the shipped weights.
"""

import numpy as np
import onnx.parser
from recordings import spoken

from parakh.bundles import save_bundle

SKEWNESS = """
<ir_version: 9, opset_import: ["": 17]>
skewness (float[1, n] waves) => (float logit) {
    squares = Mul(waves, waves)
    cubes = Mul(squares, waves)
    power = ReduceMean<keepdims=0>(squares)
    third = ReduceMean<keepdims=0>(cubes)
    level = Sqrt(power)
    scale = Mul(power, level)
    logit = Div(third, scale)
}
"""
POINT = {"real_below": -1, "fake_above": 1, "passage_suspect_above": 1, "passage_fake_above": 2}
POINT |= {"running_margin": 0, "running_passage_margin": 0}
CALIBRATION = {"slopes": {"constant": 3}, "offsets": {}, "passages": {"own_score": 1}}
RATES = {"eer": 0.071, "real_called_fake": 0.012, "fake_called_real": 0.2, "decided": 0.83}


def estimate(value, of):
    return {
        "value": value,
        "low": value / 2,
        "high": value * 1.2,
        "count": round(value * of),
        "of": of,
    }


def save_model(folder, **overrides):
    config = {
        "name": "polarity",
        "version": "1",
        "kind": "waveform",
        "calibration": CALIBRATION,
        "thresholds": {"standard": POINT, "triage": POINT},
        "error_rates": {"replay": {name: estimate(value, 1234) for name, value in RATES.items()}},
        "error_rates_method": "Made up for a test.",
    }
    graph = onnx.parser.parse_model(SKEWNESS).SerializeToString()
    save_bundle(folder, graph, config | overrides, "A model for tests.")
    return folder


def fake_voice():
    speech = spoken()
    return 0.6 * np.where(speech > 0, speech, 0.4 * speech)


def real_voice():
    return -fake_voice()
