"""All that is done with an upload's content. These run in workers; the server decodes no file."""

import os
import tempfile
from collections.abc import Callable
from enum import Enum
from typing import Any, BinaryIO, NamedTuple

from parakh.audio.decode import open_recording
from parakh.batch.archives import Archive
from parakh.batch.checker import Checker
from parakh.detection.microphone import as_replayed
from parakh.detection.result import Result
from parakh.errors import ErrorCode, ParakhError
from parakh.report.case import Settings, case_report
from parakh.report.languages import LANGUAGES, SOURCE_LANGUAGE
from parakh.report.overview import measure_overview
from parakh.report.phrases import failure_in
from parakh.report.rendering import templates
from parakh.report.table import csv_line, rank
from parakh.web.assignment import BLOCK_BYTES, Assignment
from parakh.web.playback import needs_copy, write_playable

SHORT_S = 60
SHORT_BYTES = 1_000_000  # for a file that does not declare its length

Member = dict[str, Any]  # `name`, `size`, and an `answer` if it cannot be unpacked


class Declined(Enum):
    NOT_SHORT = "not short"


class Extent(NamedTuple):
    is_long: bool
    has_video: bool


class Wishes(NamedTuple):
    """What the page asks of a check."""

    detail: bool
    explain: bool
    microphone: bool


def extent_of(file: BinaryIO) -> Extent:
    """From the header alone. A broken file counts as short, since it fails as quickly."""
    try:
        with open_recording(file) as recording:
            declared_s, has_video = recording.declared_s, recording.has_video
    except ParakhError:
        return Extent(is_long=False, has_video=False)
    size = file.seek(0, os.SEEK_END)
    return Extent(declared_s > SHORT_S if declared_s else size > SHORT_BYTES, has_video)


def if_short[T](job: Callable[[Assignment], T], upload: Assignment) -> T | Declined:
    return Declined.NOT_SHORT if any(extent_of(upload.file)) else job(upload)


def check(
    checker: Checker, name: str, explain: bool, microphone: bool, upload: Assignment, **span: Any
) -> Result:
    detector = checker.detector(None)
    result = detector.check(
        upload.file, name=name, explain=explain, progress=upload.progress, **span
    )
    return as_replayed(result, detector.bundle.config) if microphone else result


def answer_of(result: Result) -> dict[str, Any]:
    """All that the page needs to list and export a result, with no further request."""
    record, error = result.to_dict(), result.error
    causes = error and {language: failure_in(language, error) for language in LANGUAGES}
    return {"result": record, "rank": rank(record)[:-1], "csv": csv_line(record), "causes": causes}


def check_for_page(checker: Checker, name: str, wishes: Wishes, upload: Assignment) -> None:
    """Tells `progress`, then `answer`; in detail also its HTML by language, then its `sound`."""
    upload.tell({"progress": None})
    # Evidence takes far longer than the verdict, so a long recording does not wait for it.
    explain = wishes.explain or (wishes.detail and not extent_of(upload.file).is_long)
    result = check(checker, name, explain, wishes.microphone, upload)
    if not wishes.detail:
        upload.tell({"answer": answer_of(result)})
        return
    context = {"result": result, "wishes": wishes, "config": checker.detector(None).bundle.config}
    html = {
        language: templates(language, __package__).get_template("detail.html").render(context)
        for language in LANGUAGES
    }
    detail = {"html": html, "needs_copy": needs_copy(upload.file), "explained": explain}
    upload.tell({"answer": answer_of(result), "detail": detail})
    with open_recording(upload.file) as recording:
        overview = measure_overview(upload.while_wanted(recording.blocks()))
    macros: Any = templates(SOURCE_LANGUAGE).get_template("timeline.html").module
    upload.tell({"detail": {"sound": str(macros.sound(overview))}})


def report(checker: Checker, name: str, settings: Settings, upload: Assignment) -> str:
    return case_report(checker.detector(None), upload.file, name, settings, upload.progress)


def playable_copy(upload: Assignment) -> None:
    """Tells the copy's bytes, a block at a time."""
    with tempfile.TemporaryFile() as playable:
        with open_recording(upload.file) as recording:
            write_playable(upload.while_wanted(recording.blocks()), playable)
        _tell_bytes(playable, upload)


def members(checker: Checker, name: str, limit_bytes: int, upload: Assignment) -> list[Member]:
    """Tells the bytes of an archive's recordings, one after another, and returns their index."""
    with Archive(upload.file) as archive:
        if sum(map(archive.size_bytes, archive.recordings)) > limit_bytes:
            limit = f"{limit_bytes // 10**6} MB"
            message = f"The archive unpacks to more than the limit of {limit}. Unpack it yourself."
            raise ParakhError(ErrorCode.TOO_LONG, message)
        index = []
        for each in archive.recordings:
            member: Member = {"name": f"{name}/{each}", "size": 0}
            try:
                with archive.open(each) as file:
                    member["size"] = _tell_bytes(file, upload)
            except ParakhError as error:
                member["answer"] = answer_of(Result.failed(member["name"], error, checker.info))
            index.append(member)
    return index


def _tell_bytes(file: BinaryIO, upload: Assignment) -> int:
    file.seek(0)
    while block := file.read(BLOCK_BYTES):
        upload.tell(block)
    return file.tell()


def load(checker: Checker, upload: Assignment) -> None:
    checker.detector(None)
