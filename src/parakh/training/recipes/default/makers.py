"""A linear head on the network's embedding that names a fake's maker, or no one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from parakh.audio.activity import FRAME
from parakh.audio.degrade import Acoustics, Channel
from parakh.audio.windows import WINDOW
from parakh.detection.makers import resembled
from parakh.lab.clips import Clip
from parakh.lab.folds import group_folds
from parakh.lab.measure import naming_rates
from parakh.training.data import augment
from parakh.training.data.sampler import LEVEL
from parakh.training.data.store import Progress, Speech, Store
from parakh.training.hardware import fast_precision
from parakh.training.recipes.default.network import FrameNetwork

UNKNOWN = ""  # sorts first
LEAST_SOURCES, LEAST_CLIPS = 2, 10  # of a maker, and in each: one source cannot be left out
MOST_COMMERCIAL, MOST_OTHER = 50, 5  # clips of a generator in a source
MOST_WINDOWS = 2
FOLDS, PENALTY = 8, 25
LEAST_RIGHT, LEAST_NAMED = 0.9, 0.4  # with sources left out, or else there is no head


@dataclass(frozen=True)
class Head:
    names: list[str]
    layer: torch.nn.Linear  # to each one's log odds against an unknown generator

    def name(self, embeddings: np.ndarray) -> list[str | None]:
        with torch.no_grad():
            rows = self.layer(torch.from_numpy(embeddings)).tolist()
        return [resembled(dict(zip(self.names, row, strict=True))) for row in rows]


def maker_head(
    network: FrameNetwork, store: Store, acoustics: Acoustics, track: Progress
) -> tuple[Head | None, dict]:
    """The head if it is good enough, and its cross-validated rates."""
    rng = np.random.default_rng(0)
    chosen = _chosen(store, rng)
    clips = [speech.clip for speech in chosen]
    if not (known := _known_makers(clips)):
        return None, {}

    def clean_and_degraded(speech: Speech) -> list[np.ndarray]:
        samples = speech.samples[: MOST_WINDOWS * WINDOW * FRAME].astype(np.float32) * LEVEL
        channel = Channel(augment.draw_steps(augment.ONWARD, acoustics, rng), acoustics)
        return [_embedding(network, each) for each in (samples, channel(samples, rng))]

    embeddings = np.array([clean_and_degraded(each) for each in track(chosen, "Learning makers")])
    return validated_head(embeddings, clips, known)


def validated_head(
    embeddings: np.ndarray, clips: Sequence[Clip], known: set[str]
) -> tuple[Head | None, dict]:
    """`embeddings` is (clips, versions, features). The first version is the one measured."""
    makers = np.array([clip.maker if clip.maker in known else UNKNOWN for clip in clips])
    folds, named = group_folds([c.group for c in clips], FOLDS), np.full(len(clips), None)
    for held in (folds == fold for fold in set(folds)):
        if UNKNOWN not in makers[~held] or not any(makers[~held]):
            return None, {}
        named[held] = _fitted(embeddings[~held], makers[~held]).name(embeddings[held, 0])
    rates = naming_rates(list(zip(clips, named, strict=True)), known)
    is_good = all(
        name in rates and rates[name]["value"] >= least
        for name, least in (("right", LEAST_RIGHT), ("named", LEAST_NAMED))
    )
    return _fitted(embeddings, makers) if is_good else None, rates


def _chosen(store: Store, rng: np.random.Generator) -> list[Speech]:
    counts, chosen = Counter[tuple[str, str]](), []
    for speech in (store.speech[index] for index in rng.permutation(len(store.speech))):
        clip = speech.clip
        if clip.is_fake and clip.generator and len(speech.samples) >= WINDOW * FRAME // 2:
            counts[cell := (clip.group, clip.generator)] += 1
            is_commercial = clip.maker or clip.family == "commercial"
            if counts[cell] <= (MOST_COMMERCIAL if is_commercial else MOST_OTHER):
                chosen.append(speech)
    return chosen


def _known_makers(clips: Sequence[Clip]) -> set[str]:
    cells = Counter((clip.maker, clip.group) for clip in clips if clip.maker)
    sources = Counter(maker for (maker, _), count in cells.items() if count >= LEAST_CLIPS)
    return {maker for maker, count in sources.items() if count >= LEAST_SOURCES}


def _embedding(network: FrameNetwork, samples: np.ndarray) -> np.ndarray:
    count = max(round(len(samples) / (WINDOW * FRAME)), 1)
    length = len(samples) // count // (8 * FRAME) * 8 * FRAME  # few shapes keep PyTorch fast
    waves = torch.from_numpy(samples[: count * length].reshape(count, length))
    with torch.no_grad(), fast_precision(waves.device):
        return network(waves).embedding.mean(dim=0).numpy()


def _fitted(embeddings: np.ndarray, makers: np.ndarray) -> Head:
    rows, labels = np.concatenate(embeddings), np.repeat(makers, embeddings.shape[1])
    scaler = StandardScaler().fit(rows)
    fit = LogisticRegression(alpha=PENALTY, tol=1e-3, max_iter=500)
    fit.fit(scaler.transform(rows), labels)
    terms = np.column_stack([fit.coef_ / scaler.scale_, fit.intercept_])
    terms = terms[1:] - terms[0] if len(terms) > 1 else terms  # two classes have one row
    layer = torch.nn.Linear(rows.shape[1], len(terms))
    weight, bias = terms[:, :-1], terms[:, -1] - terms[:, :-1] @ scaler.mean_
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return Head(fit.classes_[1:].tolist(), layer)
