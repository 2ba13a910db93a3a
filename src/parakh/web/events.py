"""A check as the page follows it: one line of JSON for each step, as soon as it is known."""

import json
import queue
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from werkzeug.exceptions import ClientDisconnected

from parakh.audio.decode import open_recording
from parakh.detection.detector import Detector
from parakh.detection.result import Result
from parakh.report.languages import LANGUAGES, SOURCE_LANGUAGE
from parakh.report.microphone import as_replayed
from parakh.report.overview import measure_overview
from parakh.report.rendering import templates
from parakh.web.failures import as_failure
from parakh.web.playback import needs_copy
from parakh.web.upload import Upload

PROGRESS_EVERY_S = 0.25
HEARTBEAT_S = 10  # proxies close a response that stays silent


class Wishes(NamedTuple):
    detail: bool
    explain: bool
    microphone: bool


class CheckEvents:
    """Gives `progress`, then `result`; in detail also `html` for each language, then `sound`."""

    def __init__(self, detector: Detector, upload: Upload, wishes: Wishes) -> None:
        self._detector, self._upload, self._wishes = detector, upload, wishes
        self._events: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._reported_at_s = 0.0
        upload.submit(self._work).add_done_callback(self._finish)

    def __iter__(self) -> Iterator[str]:
        while True:
            try:
                event = self._events.get(timeout=HEARTBEAT_S)
            except queue.Empty:
                event = {}
            if event is None:
                return
            yield json.dumps(event) + "\n"

    def _work(self) -> None:
        file, name = self._upload.file, self._upload.name
        # Evidence takes far longer than the verdict, so a long recording does not wait for it.
        explain = self._wishes.explain or (self._wishes.detail and not self._upload.extent.is_long)
        self._progress(0, None)
        result = self._detector.check(file, name=name, explain=explain, progress=self._progress)
        if self._wishes.microphone:
            result = as_replayed(result, self._detector.bundle.config)
        if not self._wishes.detail:
            self._events.put({"result": result.to_dict()})
            return
        html = {language: self._render(result, language) for language in LANGUAGES}
        self._events.put({"result": result.to_dict(), "html": html, "needs_copy": needs_copy(file)})
        with open_recording(file) as recording:
            overview = measure_overview(self._upload.while_wanted(recording.blocks()))
        macros: Any = templates(SOURCE_LANGUAGE).get_template("timeline.html").module
        self._events.put({"sound": macros.sound(overview)})

    def _render(self, result: Result, language: str) -> str:
        template = templates(language, __package__).get_template("detail.html")
        return template.render(
            result=result, wishes=self._wishes, config=self._detector.bundle.config
        )

    def _progress(self, done_s: float, total_s: float | None) -> None:
        self._upload.stop_if_abandoned()
        if time.monotonic() - self._reported_at_s > PROGRESS_EVERY_S:
            self._reported_at_s = time.monotonic()
            self._events.put(
                {"progress": done_s / total_s if total_s and done_s < total_s else None}
            )

    def _finish(self, future: Future[None]) -> None:
        error = future.exception()
        if error and not isinstance(error, ClientDisconnected):
            failed = Result.failed(self._upload.name, as_failure(error), self._detector.info)
            self._events.put({"result": failed.to_dict()})
        self._events.put(None)
