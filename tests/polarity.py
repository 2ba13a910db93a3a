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
CALIBRATION = {"slopes": [3, 0, 0, 0], "offsets": [0, 0, 0, 0]}
PASSAGES = {"passage_slope": 1, "passage_offset": 0, "passage_allowance": 0}
RATES = {"eer": 0.071, "real_called_fake": 0.012, "fake_called_real": 0.2, "decided": 0.83}


def save_model(folder, **overrides):
    config = {
        "name": "polarity",
        "version": "1",
        "kind": "waveform",
        "calibration": CALIBRATION | PASSAGES,
        "thresholds": {"standard": POINT, "triage": POINT},
        "error_rates": {"replay": RATES | {"clips": 1234}},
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
