"""An uploaded recording, from its first byte to the end of the work on it.

It lies in memory or in a temporary file without a name, which not even a crash leaves behind.
It takes neither a thread nor a place in a queue until all of it is here.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from aiohttp import web
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, RequestTimeout
from werkzeug.formparser import FormDataParser
from werkzeug.http import parse_options_header

from parakh.web.assignment import Assignment
from parakh.web.lanes import busy
from parakh.web.service import FORM_BYTES
from parakh.web.visit import Fields, Visit
from parakh.web.workers import Order

IN_MEMORY_BYTES = 500_000
MOST_FORM_PARTS = 16
ONE_FILE = "Send one recording, as the multipart field 'file' or as the whole body."


def spooled_file() -> BinaryIO:
    return cast(BinaryIO, SpooledTemporaryFile(IN_MEMORY_BYTES))


async def pieces_of_body(visit: Visit) -> AsyncGenerator[bytes]:
    """As they arrive, from a client that neither stalls nor trickles."""
    limits, clock = visit.service.limits, asyncio.get_running_loop().time
    deadline_s = clock() + limits.idle_s
    visit.invite_body()
    while not visit.request.content.at_eof():
        try:
            async with asyncio.timeout_at(deadline_s):
                piece = await visit.request.content.readany()
        except TimeoutError:
            raise RequestTimeout("The upload stalled, or came too slowly.") from None
        except web.RequestPayloadError:
            raise BadRequest("The request's body is not valid HTTP.") from None
        earned_s = len(piece) / limits.slowest_upload_bytes_per_s
        deadline_s = min(deadline_s + earned_s, clock() + limits.idle_s)
        yield piece


class Upload:
    def __init__(self, visit: Visit, known: tuple[str, ...], held: ExitStack) -> None:
        self._visit, self._held = visit, held
        self.fields = Fields((*known, "name"), visit.request.query.items())
        self._file, self._own_name = held.enter_context(spooled_file()), ""

    @property
    def name(self) -> str:
        return self.fields.values.get("name", self._own_name)

    async def run[T](
        self,
        job: Callable[[Assignment], T],
        on_event: Callable[[Any], object] = lambda event: None,
        on_long: Callable[[], object] = lambda: None,
    ) -> T:
        """`on_event` is called in another thread, with whatever the job tells."""
        order = Order(self._visit.id, self._file, self._visit.is_connected, on_event)
        return await self._visit.service.lanes.run(job, order, on_long)

    async def receive(self) -> None:
        request, service = self._visit.request, self._visit.service
        kind, options = parse_options_header(request.headers.get("Content-Type"))
        is_form = kind.lower() == "multipart/form-data"
        await self._receive_body(service.limit_bytes + FORM_BYTES * is_form)
        if not (size := self._file.tell()):
            raise BadRequest(ONE_FILE)
        if is_form and size > IN_MEMORY_BYTES:
            await asyncio.to_thread(self._unwrap, size, options)
        elif is_form:
            self._unwrap(size, options)

    async def _receive_body(self, limit_bytes: int) -> None:
        service, size = self._visit.service, 0
        if (self._visit.request.content_length or 0) > limit_bytes:
            raise self._too_large()
        service.lanes.short.refuse_if_full()

        def release() -> None:
            service.held_bytes -= size

        self._held.callback(release)
        async for piece in pieces_of_body(self._visit):
            size += len(piece)
            service.held_bytes += len(piece)
            if size > limit_bytes:
                raise self._too_large()
            if service.held_bytes > service.lanes.capacity * limit_bytes:
                raise busy()
            self._file.write(piece)

    def _unwrap(self, size: int, options: dict[str, str]) -> None:
        parser = FormDataParser(
            stream_factory=lambda *given, **named: self._held.enter_context(spooled_file()),
            max_form_memory_size=IN_MEMORY_BYTES,
            max_form_parts=MOST_FORM_PARTS,
        )
        with self._file as body:
            body.seek(0)
            try:
                _, form, files = parser.parse(body, "multipart/form-data", size, options)
            except RequestEntityTooLarge:
                raise self._too_large() from None
        parts = list(files.items(multi=True))
        if [name for name, _ in parts] != ["file"]:
            raise BadRequest(ONE_FILE)
        self.fields.add(form.items(multi=True))
        self._file, self._own_name = cast(BinaryIO, parts[0][1].stream), parts[0][1].filename or ""

    def _too_large(self) -> RequestEntityTooLarge:
        limit = f"one file of {self._visit.service.limit_mb} MB"
        return RequestEntityTooLarge(f"The upload is over this server's limit of {limit}.")


@asynccontextmanager
async def received(visit: Visit, *known: str) -> AsyncIterator[Upload]:
    """`known` names the fields that this route takes."""
    with ExitStack() as held:
        upload = Upload(visit, known, held)
        await upload.receive()
        yield upload
