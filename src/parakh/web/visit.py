"""One request, with the server that it came to."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from aiohttp import web
from werkzeug.exceptions import BadRequest

from parakh.web.service import Service

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "manifest-src 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=()",
    "Referrer-Policy": "same-origin",
    "Server": "Parakh",
    "X-Content-Type-Options": "nosniff",
}
FLAGS = {"true": True, "1": True, "false": False, "0": False}
LONGEST_QUOTED = 40


@dataclass
class Visit:
    service: Service
    request: web.BaseRequest
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    has_begun: bool = False

    def is_connected(self) -> bool:
        return self.request.transport is not None

    def hang_up(self) -> None:
        if self.request.transport:
            self.request.transport.close()

    def stamped[Response: web.StreamResponse](self, response: Response) -> Response:
        response.headers.update(HEADERS | {"X-Request-Id": self.id})
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    async def begin[Response: web.StreamResponse](self, response: Response) -> Response:
        """Send the headers of a response that is written bit by bit."""
        await self.stamped(response).prepare(self.request)
        self.has_begun = True
        return response

    def invite_body(self) -> None:
        """A client such as curl holds a large body back until it is asked for."""
        expects = self.request.headers.get("Expect", "").lower() == "100-continue"
        if expects and self.request.transport and self.request.version >= (1, 1):
            self.request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")


class Fields:
    """A request's options. One that is misspelt or repeated is refused, not passed over."""

    def __init__(self, known: Collection[str], given: Iterable[tuple[str, str]]) -> None:
        self._known = known
        self.values: dict[str, str] = {}
        self.add(given)

    def add(self, given: Iterable[tuple[str, str]]) -> None:
        for name, value in given:
            if name not in self._known:
                known = ", ".join(self._known) or "none"
                raise BadRequest(f"Unknown field {name[:LONGEST_QUOTED]!r}; known here: {known}.")
            if self.values.setdefault(name, value) != value:
                raise BadRequest(f"'{name}' is given twice, with different values.")

    def flag(self, name: str) -> bool:
        text = self.values.get(name, "false").lower()
        if text not in FLAGS:
            raise BadRequest(f"'{name}' must be true or false.")
        return FLAGS[text]

    def seconds(self, name: str) -> float | None:
        try:
            return float(self.values[name]) if name in self.values else None
        except ValueError:
            raise BadRequest(f"'{name}' must be a number of seconds, such as 12.5.") from None

    def whole_number(self, name: str, default: str = "") -> int:
        try:
            return int(self.values.get(name, default))
        except ValueError:
            raise BadRequest(f"'{name}' must be given as a whole number.") from None
