"""The network's weights as a bundle carries them for `train --from`: plain arrays, no pickle."""

import io
import zipfile

import numpy as np
import torch

from parakh.bundles import Bundle, refusal
from parakh.training.recipes.default.network import FrameNetwork

FILE = "weights.npz"


def dumps(network: FrameNetwork) -> bytes:
    file = io.BytesIO()
    arrays = {
        name: (value.half() if "matrix" in name else value).numpy()
        for name, value in network.state_dict().items()
    }
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def load(bundle: Bundle) -> FrameNetwork:
    network = FrameNetwork()
    try:
        with np.load(bundle.folder / FILE) as arrays:
            network.load_state_dict({name: torch.from_numpy(arrays[name]) for name in arrays})
    except FileNotFoundError:
        raise refusal(bundle.folder, f"it has no {FILE} to train on from") from None
    except OSError, ValueError, RuntimeError, zipfile.BadZipFile:
        raise refusal(bundle.folder, f"{FILE} is damaged, or of another network") from None
    return network
