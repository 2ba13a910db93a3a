"""The study's table: a row of descriptors for each clip through each channel, in Parquet.

Measurements go to a journal as they finish, so a later run measures only what is missing or has
changed. The table joins them to the manifest's labels.
"""

import zlib
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.chunks import as_chunk, cut_chunks
from parakh.audio.decode import open_recording
from parakh.batch.journal import Journal, Record
from parakh.batch.run import Run
from parakh.descriptors.describe import describe, summarise
from parakh.descriptors.registry import DESCRIPTORS, VERSION
from parakh.detection.lips import PICTURE_FAULTS
from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic
from parakh.lab.channels import CLEAN, through
from parakh.lab.manifest import COLUMNS, INDIC, Clip
from parakh.lab.table import fill_table

TABLE, JOURNAL = "descriptors.parquet", "measured.jsonl"
LIP_SYNC = ("lse_c", "lse_d")
NUMBERS = ("speech_s", "snr_db", "bandwidth_hz", *DESCRIPTORS, *LIP_SYNC)
ROWS_AT_ONCE = 5000
VERSION_KEY = b"descriptors_version"
TABLE_SIGNATURE = b"PAR1.*" + VERSION_KEY
TABLE_SCHEMA = pa.schema(
    [(name, pa.string()) for name in (*COLUMNS, "channel")]
    + [(name, pa.float32()) for name in NUMBERS],
    {VERSION_KEY: str(VERSION)},
)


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
    wanted: Mapping[Clip, Sequence[str]], folder: Path, run: Run, limit_s: float | None = None
) -> list[Record]:
    """Write TABLE in `folder` for these clips, each through its channels. Returns the failures."""
    with_video = find_spec("cv2") is not None
    columns = zlib.crc32(" ".join(NUMBERS).encode())  # the journal holds numbers without names
    settings = f"study {VERSION} columns={columns:x} limit={limit_s} video={with_video:d}"
    job = partial(measure_clip, limit_s=limit_s, with_video=with_video)
    failures = []

    def rows() -> Generator[Record]:
        for clip, record in fill_table(job, wanted, Journal(folder / JOURNAL, settings), run):
            for channel in wanted[clip]:
                # Parquet holds UTF-8, which a file's name need not be.
                key = {
                    "path": clip.path.encode(errors="backslashreplace").decode(),
                    "channel": channel,
                }
                if error := record.get("error"):
                    failures.append(key | {"error": error["message"]})
                else:
                    numbers = dict(zip(NUMBERS, record["conditions"][channel], strict=True))
                    yield asdict(clip) | key | numbers

    with (
        closing(rows()) as each,
        atomic(folder / TABLE) as path,
        pq.ParquetWriter(path, TABLE_SCHEMA) as writer,
    ):
        while some := list(islice(each, ROWS_AT_ONCE)):
            writer.write_table(pa.Table.from_pylist(some, TABLE_SCHEMA))
    return failures


def read_table(folder: Path) -> pd.DataFrame:
    """The table of the study in `folder`."""
    try:
        version = (schema := pq.read_schema(folder / TABLE)).metadata[VERSION_KEY]
    except OSError, pa.ArrowInvalid, KeyError, TypeError:
        message = f"{folder} holds no readable {TABLE}; make it with `parakh study`."
        raise ParakhError(ErrorCode.BAD_REQUEST, message) from None
    if int(version) != VERSION or not set(NUMBERS) <= set(schema.names):
        message = f"{folder} holds another version's descriptors; run `parakh study` again."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    return pd.read_parquet(folder / TABLE).sort_values(["channel", "path"], ignore_index=True)


def measure_clip(
    path: str, channels: Sequence[str], *, limit_s: float | None, with_video: bool
) -> Record:
    """For each channel, the values of NUMBERS in their order."""
    return {channel: _measure(path, channel, limit_s, with_video) for channel in channels}


def _measure(
    path: str, channel: str, limit_s: float | None, with_video: bool
) -> list[float | None]:
    with open_recording(path) as recording:
        has_video, blocks = recording.has_video, _beginning(recording.blocks(), limit_s)
        if channel != CLEAN:
            description = summarise(map(as_chunk, through(channel, blocks)))
        else:
            description = describe(path) if limit_s is None else summarise(cut_chunks(blocks))
    row = asdict(description) | description.descriptors
    if has_video and with_video and channel == CLEAN:
        row |= _lip_sync(path)
    values = np.array([row.get(name) for name in NUMBERS], np.float32)
    # Through text, so that a line holds only the digits that single precision has.
    return [float(str(value)) if np.isfinite(value) else None for value in values]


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
