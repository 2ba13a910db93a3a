"""The study's table: a row of descriptors for each clip through each channel, in Parquet.

Measurements go to a store of small files as they finish, so a later run measures only what is
missing or has changed. The table joins them to the manifest's labels.
"""

import os
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.decode import open_recording
from parakh.audio.degrade import Channel
from parakh.audio.passages import as_passage, cut_passages
from parakh.batch import run_each
from parakh.descriptors.describe import describe, summarise
from parakh.descriptors.registry import DESCRIPTORS, VERSION
from parakh.detection.lips import PICTURE_FAULTS
from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic
from parakh.lab.manifest import COLUMNS, INDIC, Clip

CLEAN = "clean"
TABLE, STORE = "descriptors.parquet", "measured"
LIP_SYNC = ("lse_c", "lse_d")
NUMBERS = ("speech_s", "snr_db", "bandwidth_hz", *DESCRIPTORS, *LIP_SYNC)
KEY = ("path", "channel", "stamp")
ROWS_PER_FILE = 1000
VERSION_KEY = b"descriptors_version"


def _schema(texts: Iterable[str]) -> pa.Schema:
    columns = [(name, pa.string()) for name in texts] + [(name, pa.float32()) for name in NUMBERS]
    return pa.schema(columns, {VERSION_KEY: str(VERSION)})


STORE_SCHEMA, TABLE_SCHEMA = _schema(KEY), _schema([*COLUMNS, "channel"])


@dataclass(frozen=True, slots=True)
class Request:
    clip: Clip
    channel: str
    stamp: str  # the state of the file, and all else that changes its row

    @property
    def key(self) -> tuple[str, str, str]:
        # Parquet holds UTF-8, which a file's name need not be.
        return self.clip.path.encode(errors="backslashreplace").decode(), self.channel, self.stamp


def balanced_order(clips: Sequence[Clip]) -> list[Clip]:
    """An order whose every beginning is balanced over label, source and Indic language."""
    taken: Counter[tuple[str, ...]] = Counter()
    rounds: dict[str, list[tuple[int, int]]] = {"real": [], "fake": []}
    shuffled = [clips[index] for index in np.random.default_rng(0).permutation(len(clips))]
    for index, clip in enumerate(shuffled):
        cell = clip.label, clip.source, clip.language if clip.language in INDIC else ""
        taken[cell] += 1
        rounds[clip.label].append((taken[cell], index))
    turns = [
        (turn, index) for own in rounds.values() for turn, (_, index) in enumerate(sorted(own))
    ]
    return [shuffled[index] for _, index in sorted(turns)]


def build_table(
    wanted: Iterable[tuple[Clip, str]],
    folder: Path,
    *,
    limit_s: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: Callable[..., Iterable[Any]] = lambda outcomes, total: outcomes,
) -> list[tuple[Request, ParakhError]]:
    """Write TABLE in `folder` for these clips and channels, and return the failures."""
    with_video = find_spec("cv2") is not None
    settings = f"version {VERSION}, limit {limit_s}, video {with_video}"
    requests = (Request(clip, channel, _stamp(clip.path, settings)) for clip, channel in wanted)
    by_key = {request.key: request for request in requests}
    store = folder / STORE
    store.mkdir(parents=True, exist_ok=True)
    missing = dict(by_key)
    for part in _parts(store, list(KEY)):
        for key in _keys(part):
            missing.pop(key, None)
    job = partial(measure_clip, limit_s=limit_s, with_video=with_video)
    outcomes = run_each(job, missing.values(), workers=workers, scheduler=scheduler)
    failures = _keep(track(outcomes, total=len(missing)), store)
    _join(by_key, store, folder / TABLE)
    return failures


def read_table(folder: Path) -> pd.DataFrame:
    """The table of the study in `folder`."""
    try:
        version = pq.read_schema(folder / TABLE).metadata[VERSION_KEY]
    except (OSError, pa.ArrowInvalid, KeyError, TypeError):
        message = f"{folder} holds no readable {TABLE}; make it with `parakh study`."
        raise ParakhError(ErrorCode.BAD_REQUEST, message) from None
    if int(version) != VERSION:
        message = f"{folder} holds another version's descriptors; run `parakh study` again."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    return pd.read_parquet(folder / TABLE).sort_values(["channel", "path"], ignore_index=True)


def measure_clip(request: Request, *, limit_s: float | None, with_video: bool) -> dict[str, Any]:
    path, untouched = request.clip.path, request.channel == CLEAN
    with open_recording(path) as recording:
        has_video = recording.has_video
        if untouched and limit_s is None:
            description = describe(path)
        else:
            passages = cut_passages(_beginning(recording.blocks(), limit_s))
            if not untouched:
                channel = Channel.parse(request.channel)
                passages = (as_passage(channel(each.samples)[:, None]) for each in passages)
            description = summarise(passages)
    row = asdict(description) | description.descriptors
    if has_video and with_video and untouched:
        row |= _lip_sync(path)
    return {name: row.get(name) for name in NUMBERS}


def _lip_sync(path: str) -> dict[str, float | None]:
    from parakh.video.sync import measure_sync

    try:
        sync = measure_sync(path)
    except ParakhError as error:
        if error.code in PICTURE_FAULTS:
            return {}  # the sound still counts
        raise
    return {name: getattr(sync, name) for name in LIP_SYNC}


def _beginning(blocks: Iterator[Samples], limit_s: float | None) -> Iterator[Samples]:
    left = np.inf if limit_s is None else limit_s * SAMPLE_RATE_HZ
    for block in blocks:
        yield block[: int(min(left, len(block)))]
        if (left := left - len(block)) <= 0:
            return


def _stamp(path: str, settings: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 - several times as fast
    except (OSError, ValueError):
        return ""  # measuring it will say why
    return f"{status.st_size} bytes at {status.st_mtime_ns}, {settings}"


def _parts(store: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    for path in sorted(store.glob("*.parquet")):
        try:
            yield pq.read_table(path, columns=columns)
        except pa.ArrowInvalid:
            continue  # a damaged part's clips are measured again


def _keys(part: pa.Table) -> Iterator[tuple[str, str, str]]:
    return zip(*(part[name].to_pylist() for name in KEY), strict=True)


def _keep(
    outcomes: Iterable[tuple[Request, dict[str, Any] | ParakhError]], store: Path
) -> list[tuple[Request, ParakhError]]:
    failures = []
    rows: list[dict[str, Any]] = []

    def flush() -> None:
        if rows:
            with atomic(store / f"{uuid.uuid4().hex}.parquet") as path:
                pq.write_table(pa.Table.from_pylist(rows, STORE_SCHEMA), path)
            rows.clear()

    try:
        for request, outcome in outcomes:
            if isinstance(outcome, ParakhError):
                failures.append((request, outcome))
            else:
                rows.append(outcome | dict(zip(KEY, request.key, strict=True)))
            if len(rows) >= ROWS_PER_FILE:
                flush()
    finally:
        flush()
    return failures


def _join(by_key: dict[tuple[str, str, str], Request], store: Path, target: Path) -> None:
    with atomic(target) as path, pq.ParquetWriter(path, TABLE_SCHEMA) as writer:
        for part in _parts(store):
            requests = [by_key.pop(key, None) for key in _keys(part)]
            if clips := [request.clip for request in requests if request]:
                kept = part.filter([request is not None for request in requests])
                columns = {name: [getattr(clip, name) for clip in clips] for name in COLUMNS}
                columns |= {name: kept[name] for name in kept.column_names}
                writer.write_table(pa.Table.from_pydict(columns, TABLE_SCHEMA))
