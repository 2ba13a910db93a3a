"""Listening, serving and stopping.

aiohttp holds every connection on one event loop, so an idle or slow client costs no thread. It
reads WebSocket frames in C, and closes a connection that never sends a request.
"""

import asyncio
import logging
import socket
import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from parakh.errors import ErrorCode, ParakhError
from parakh.web.app import create_app
from parakh.web.assignment import Abandoned
from parakh.web.routes import answer
from parakh.web.service import Service
from parakh.web.visit import Visit

BACKLOG = 1024
MOST_FILES = 65_536
LAST_WRITES_S = 5  # for answers that are ready, and clients that are slow to take them
HURRIED_S = 2  # after Ctrl-C, for calls to be given their results


class Server:
    def __init__(self, service: Service, listener: socket.socket) -> None:
        self.service, self._listener = service, listener
        self.address: tuple[str, int] = listener.getsockname()[:2]
        self._app = create_app(service)
        self._loop = asyncio.new_event_loop()
        self._stopping, self._idle = asyncio.Event(), asyncio.Event()
        self._idle.set()
        self._answering: set[Any] = set()  # tasks

    def run(self, on_ready: Callable[[], object] = lambda: None) -> None:
        """Serve until `stop`."""
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(on_ready))

    def stop(self, *, at_once: bool = False) -> None:
        """From any thread. What is running is finished, unless `at_once` or asked again."""
        with suppress(RuntimeError):  # it has stopped already
            self._loop.call_soon_threadsafe(self._stop, at_once)

    def _stop(self, at_once: bool) -> None:
        hurried = at_once or self._stopping.is_set()
        grace_s = 0 if hurried else self.service.limits.grace_s
        self.service.calls_end_at_s = time.monotonic() + grace_s
        self._stopping.set()
        if hurried:
            self._loop.call_later(HURRIED_S, self._idle.set)
            self.service.lanes.close()

    async def _serve(self, on_ready: Callable[[], object]) -> None:
        service = self.service
        server = web.Server(
            self._answer,
            access_log=None,
            logger=_log_without_requests(),
            keepalive_timeout=service.limits.idle_s,
            auto_decompress=False,
        )
        runner = web.ServerRunner(server, shutdown_timeout=LAST_WRITES_S)
        async with AsyncExitStack() as stack:
            stack.enter_context(self._listener)
            stack.callback(service.lanes.close)
            for outlet in service.outlets:
                await stack.enter_async_context(outlet.delivering(service.metrics))
            with suppress(Abandoned):  # by Ctrl-C
                await service.lanes.warm_up()
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            site = web.SockSite(runner, self._listener, backlog=BACKLOG)
            await site.start()
            on_ready()
            await self._stopping.wait()
            # asyncio fails on a connection that it accepts in the turn before it stops listening.
            with suppress(NotImplementedError):  # Windows accepts in another way
                self._loop.remove_reader(self._listener)
            await asyncio.sleep(0)
            # The runner's own clean-up stops reading, which would cut off uploads and calls.
            await site.stop()
            await self._idle.wait()
            for task in self._answering:
                task.cancel()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        task = asyncio.current_task()
        self._answering.add(task)
        self._idle.clear()
        try:
            return await answer(self._app, Visit(self.service, request))
        finally:
            self._answering.remove(task)
            if not self._answering:
                self._idle.set()


def create_server(service: Service, port: int) -> Server:
    """Listening, but not yet serving. Port 0 takes any free one."""
    address = service.access.address
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        message = f"Cannot listen on {address}, port {port}: {cause}. See --host and --port."
        raise ParakhError(ErrorCode.BAD_REQUEST, message) from None
    if sys.platform == "linux":  # hangs up on a client that stops taking its answer
        timeout_ms = round(1000 * service.limits.idle_s)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, timeout_ms)
    return Server(service, listener)


def url_of(server: Server) -> str:
    host, port = server.address
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def allow_many_connections() -> None:
    """Each is an open file, and the usual soft limit is 1,024, or 256 on macOS."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MOST_FILES)), hard))


def _log_without_requests() -> logging.Logger:
    """aiohttp logs what is not valid HTTP by quoting it, and that could be part of an upload."""
    log = logging.getLogger("parakh.web.http")
    log.addFilter(_is_own_fault)
    return log


def _is_own_fault(record: logging.LogRecord) -> bool:
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)
