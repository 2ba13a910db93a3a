import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from parakh.audio.passages import speech_of
from parakh.bundles import SHIPPED
from parakh.runtime import open_session
from parakh.training.recipes.default.growing import grown, released_layers

RELEASED = "f92e800:src/parakh/models/default/model.onnx"


def test_a_grown_network_starts_with_the_scores_of_the_released_cnn():
    shown = subprocess.run(
        ["git", "show", RELEASED], cwd=Path(__file__).parent, capture_output=True
    )
    if shown.returncode:
        pytest.skip("needs the repository's history")
    voices = [speech_of(path) for path in sorted((SHIPPED.parent / "samples").glob("*.opus"))]
    waves = np.array([voice[start:][:32_768] for voice in voices for start in (0, 8_000)])
    model = onnx.load_from_string(shown.stdout)
    [vote] = (node.input[0] for node in model.graph.node if node.name == "/Mul")
    model.graph.output.append(onnx.helper.make_tensor_value_info(vote, 1, None))
    session = open_session(model.SerializeToString())
    expected = [session.run([vote], {"waves": wave[None]})[0].item() for wave in waves]
    network = grown(released_layers(shown.stdout), waves)
    for mode in (network.eval, network.train):
        torch.manual_seed(1)  # masks no band
        with torch.no_grad():
            logits, weights, *_ = mode()(torch.from_numpy(waves))
        found = (logits * weights).sum(dim=1) / weights.sum(dim=1)
        assert found.tolist() == pytest.approx(expected, abs=0.4)
    assert np.ptp(expected) > 3


@pytest.mark.parametrize("name", ["lstm", "default"])
def test_another_graph_has_nothing_to_grow_from(name):
    assert released_layers((SHIPPED / name / "model.onnx").read_bytes()) == []
