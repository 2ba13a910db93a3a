"""The app under Waitress, which takes in a whole upload before a thread is spent on it."""

import json
import socket
from contextlib import suppress

import waitress
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer
from waitress.task import ErrorTask

from parakh.errors import ErrorCode, ParakhError
from parakh.web.app import create_app
from parakh.web.failures import refusal
from parakh.web.service import MEGABYTE, Service

SPARE_THREADS = 8  # for the page, the health check and saying "busy" when the lanes are full
# Waitress hangs up on a request over its own limit, and a client that is still sending may miss
# the answer. An upload that is over by less than this is read to its end, then refused.
DRAINED_BYTES = 64 * MEGABYTE


def create_server(service: Service, port: int) -> BaseWSGIServer:
    """Listening, but not yet serving. Port 0 takes any free one."""
    threads = service.lanes.capacity + SPARE_THREADS
    server = waitress.create_server(
        create_app(service),
        sockets=[_listen(service.access.address, port)],
        threads=threads,
        connection_limit=2 * threads,
        max_request_body_size=service.request_limit_bytes + DRAINED_BYTES,
        recv_bytes=2**16,
        channel_request_lookahead=1,  # so that a client's leaving is noticed
        ident="Parakh",
    )
    server.channel_class = _json_channel(service.limit_mb)
    return server


def run(server: BaseWSGIServer) -> None:
    """Until Ctrl-C, which also hangs up on clients, so that their work is dropped at once."""
    with suppress(KeyboardInterrupt):
        wasyncore.loop(server.adj.asyncore_loop_timeout, use_poll=True, map=server._map)
    for channel in list(server.active_channels.values()):
        channel.handle_close()


def url_of(server: BaseWSGIServer) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(server.effective_host, server.effective_host)
    return f"http://{f'[{host}]' if ':' in host else host}:{server.effective_port}/"


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        message = f"Cannot listen on {address}, port {port}: {cause}. See --host and --port."
        raise ParakhError(ErrorCode.BAD_REQUEST, message) from None


def _json_channel(limit_mb: int) -> type[HTTPChannel]:
    """Waitress words its own refusals in plain text; these are JSON, like the app's."""

    class JsonErrorTask(ErrorTask):
        def execute(self) -> None:
            error = self.request.error
            body = json.dumps(refusal(error.code, error.body, limit_mb)).encode()
            self.status = f"{error.code} {error.reason}"
            self.response_headers.append(("Content-Type", "application/json"))
            self.set_close_on_finish()
            self.content_length = len(body)
            self.write(body)

    class JsonChannel(HTTPChannel):
        error_task_class = JsonErrorTask

    return JsonChannel
