"""A model is a folder of model.onnx, config.json and CARD.md. Nothing in it is unpickled."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic
from parakh.migrations import migrated, names_retired_network, onto_network
from parakh.runtime import Session, open_session

FORMAT = 2
SHIPPED = Path(__file__).with_name("models")
GRAPH, CONFIG, CARD = "model.onnx", "config.json", "CARD.md"


@dataclass(frozen=True)
class ModelInfo:
    name: str
    version: str
    sha256: str  # of config.json, which holds the graph's own


@dataclass(frozen=True)
class Bundle:
    folder: Path
    info: ModelInfo
    config: Mapping[str, Any]
    graph: bytes

    @property
    def kind(self) -> str:
        return self.config["kind"]

    def session(self) -> Session:
        try:
            return open_session(self.graph, gpu=True)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise refusal(self.folder, f"its graph does not load ({error})") from None


def refusal(folder: Path, cause: str) -> ParakhError:
    return ParakhError(ErrorCode.BAD_MODEL, f"The model {folder} cannot be used: {cause}.")


def load_bundle(name_or_dir: str | os.PathLike[str], kinds: Collection[str]) -> Bundle:
    """A shipped name wins over a folder of that name; write ./default for the folder."""
    names = sorted(config.parent.name for config in SHIPPED.glob(f"*/{CONFIG}"))
    folder = SHIPPED / name_or_dir if name_or_dir in names else Path(name_or_dir)
    if not folder.is_dir():
        raise refusal(folder, f"it is neither a folder nor one of {', '.join(names)}")
    try:
        text = (folder / CONFIG).read_bytes()
        config = json.loads(text)
        if config["format"] > FORMAT:
            raise refusal(folder, f"its format ({config['format']}) needs a newer Parakh")
        config = migrated(config)
        if names_retired_network(config):
            config = onto_network(config, load_bundle("default", ["waveform"]).config)
        if config["kind"] not in kinds:
            raise refusal(folder, f"a model of kind {config['kind']!r} does not serve here")
        graph = (folder / GRAPH).read_bytes()
        if hashlib.sha256(graph).hexdigest() != config["graph_sha256"]:
            raise refusal(folder, f"{GRAPH} is damaged (its checksum differs)")
        info = ModelInfo(config["name"], config["version"], hashlib.sha256(text).hexdigest())
    except OSError as error:
        raise refusal(folder, f"{Path(error.filename).name}: {error.strerror}") from None
    except ValueError, KeyError, TypeError:
        raise refusal(folder, f"{CONFIG} is damaged") from None
    return Bundle(folder, info, config, graph)


def save_bundle(folder: Path, graph: bytes, config: Mapping[str, Any], card: str) -> None:
    """`config` needs name, version and kind. The folder must be new or empty."""
    stamped = {**config, "format": FORMAT, "graph_sha256": hashlib.sha256(graph).hexdigest()}
    with atomic(folder) as scratch:
        scratch.mkdir()
        (scratch / GRAPH).write_bytes(graph)
        (scratch / CONFIG).write_bytes(json.dumps(stamped, indent=1, allow_nan=False).encode())
        (scratch / CARD).write_text(card, encoding="utf-8")


def require_free(folder: Path) -> None:
    """Call before long work, so that it cannot end by failing to save."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ParakhError(ErrorCode.BAD_REQUEST, f"{folder} is not empty; choose another output.")
