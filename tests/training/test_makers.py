import numpy as np
import pytest
import torch
from polarity import fake_voice, real_voice

from parakh.audio.degrade import Acoustics
from parakh.audio.windows import Window
from parakh.detection.scorers import network_scorer
from parakh.lab.clips import Clip
from parakh.runtime import open_session
from parakh.training.data.sampler import Sampler
from parakh.training.data.store import stored
from parakh.training.recipes.default import export_network
from parakh.training.recipes.default.makers import Head, validated_head
from parakh.training.recipes.default.network import FrameNetwork

GENERATORS = ("edge", "elevenlabs", "xtts", "vits")
CLIPS = [
    Clip(f"{name}{source}{n}", "fake", generator=name, source=f"{name}{source}")
    for name in GENERATORS
    for source in range(4)
    for n in range(20)
]


def embeddings_by(trait):
    rng = np.random.default_rng(0)
    centres = {value: rng.normal(3, 2, 64) for value in dict.fromkeys(map(trait, CLIPS))}
    return np.float32([centres[trait(clip)] + rng.normal(size=(2, 64)) for clip in CLIPS])


@pytest.mark.parametrize("known", [{"ElevenLabs", "Microsoft"}, {"Microsoft"}])
def test_a_head_names_its_makers_and_no_other_generator(known):
    embeddings = embeddings_by(lambda clip: clip.generator)
    head, rates = validated_head(embeddings, CLIPS, known)
    assert head.name(embeddings[:, 1]) == [c.maker if c.maker in known else None for c in CLIPS]
    assert rates["right"]["value"] == 1


def test_there_is_no_head_where_only_sources_can_be_told_apart():
    embeddings = embeddings_by(lambda clip: clip.source)
    assert validated_head(embeddings, CLIPS, {"ElevenLabs", "Microsoft"})[0] is None


def test_the_graph_carries_each_makers_name_and_log_odds(tmp_path):
    torch.manual_seed(0)
    network, samples = FrameNetwork().eval(), fake_voice()[:16_384]
    embedding = network(torch.from_numpy(samples)[None]).embedding[0]
    layer = torch.nn.Linear(len(embedding), 2)
    layer.bias.data += torch.tensor([4, -4])
    clips = [Clip("a", "real"), Clip("b", "fake")]
    store = stored(tmp_path / "store", clips, lambda: [real_voice(), fake_voice()])
    graph = export_network(network, Head(["A", "B c"], layer), Sampler(store, None, Acoustics()))
    found = network_scorer(open_session(graph))(Window(0, 0, samples, np.ones(32, bool)))
    assert found.makers == pytest.approx(
        dict(zip(["A", "B c"], layer(embedding).tolist(), strict=True)), abs=0.1
    )
