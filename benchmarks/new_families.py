"""Whether descriptors help a network with generator families that neither was trained on.

python -m benchmarks.new_families MANIFEST TRAIN_STUDY DEV_STUDY WORK [STEPS]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from parakh.audio.degrade import Acoustics
from parakh.batch.run import Run
from parakh.bundles import load_bundle, save_bundle
from parakh.cli.progress import track
from parakh.lab.manifest import read_manifest
from parakh.lab.metrics import eer
from parakh.lab.study.table import CLEAN, read_table
from parakh.markdown import markdown_table
from parakh.training.data.sampler import Sampler
from parakh.training.data.store import open_store
from parakh.training.recipes.acoustic.comparison import eer_change, fused_logits
from parakh.training.recipes.acoustic.fit import fit_terms, table_logits
from parakh.training.recipes.acoustic.fusion import folds, hear_table
from parakh.training.recipes.default import export_network
from parakh.training.recipes.default.fit import Batches, fit_network
from parakh.training.recipes.default.network import FrameNetwork

LEFT_OUT = ["commercial", "diffusion-flow"]


def train_without(manifest: Path, work: Path, steps: int, out: Path) -> None:
    """From nothing, since every shipped network has met these families."""
    torch.manual_seed(0)
    store = open_store(read_manifest(manifest), work, track)
    sampler = Sampler(store.subset(lambda clip: clip.family not in LEFT_OUT), None, Acoustics())
    network, batches = FrameNetwork(), Batches(sampler, easing_in=True)
    fit_network(network, batches, batches, steps, out.with_suffix(".pt"), track)
    about = {"name": out.name, "version": "", "kind": "waveform"}
    save_bundle(out, export_network(network, None, sampler), about, "")


def main(manifest: Path, train_study: Path, dev_study: Path, work: Path, steps: int) -> None:
    if not (bundle := work / f"without-families-{steps}").exists():
        train_without(manifest, work, steps, bundle)
    train, dev = read_table(train_study), read_table(dev_study)
    heard = hear_table(dev[dev["channel"] == CLEAN], load_bundle(bundle, ["waveform"]), Run())
    heard["other"] = table_logits(*fit_terms(train[~train["family"].isin(LEFT_OUT)]), heard)
    is_fake, is_new = (heard["label"] == "fake").to_numpy(), heard["family"].isin(LEFT_OUT).values
    hybrid = fused_logits(heard, [(seen[~is_new[seen]], held) for seen, held in folds(heard)])
    parts = {f"{name}, left out": heard["family"].to_numpy() == name for name in LEFT_OUT}
    rows = []
    for name, own in (parts | {"The others, seen": is_fake & ~is_new}).items():
        kept = own | ~is_fake
        scores = [np.asarray(each)[kept] for each in (heard["other"], heard["network"], hybrid)]
        figures = (f"{eer(each, is_fake[kept]):.1%}" for each in scores)
        rows.append([name, str(own.sum()), *figures, eer_change(heard[kept], *scores[1:])])
    header = ["Fakes", "Acoustic", "Network", "Hybrid", "Hybrid less network"]
    print(markdown_table(["EER on family", *header], rows, figures=len(header)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]), int(sys.argv[5]) if sys.argv[5:] else 1200)
