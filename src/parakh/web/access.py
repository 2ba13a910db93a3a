"""Who may use the server: the checks on host, origin and token."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import Request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from parakh.errors import ErrorCode, ParakhError

SHORTEST_TOKEN = 12
COOKIE = "parakh_access"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_name(host_and_port: str) -> str:
    try:
        return urlsplit(f"//{host_and_port}").hostname or ""
    except ValueError:
        return ""


@dataclass(frozen=True)
class Access:
    address: str = "127.0.0.1"  # that the server listens on
    hosts: tuple[str, ...] = ()  # names that it answers to, besides loopback
    token: str | None = field(default=None, repr=False)
    public: bool = False

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise ParakhError(ErrorCode.BAD_REQUEST, fault)

    def _fault(self) -> str | None:
        if self.token is not None and len(self.token) < SHORTEST_TOKEN:
            return f"The access token must have at least {SHORTEST_TOKEN} characters."
        if self.token and self.public:
            return "Choose either an access token or --public, not both."
        if any("/" in host or not _host_name(host) for host in self.hosts):
            return "--allow-host takes a host name alone, such as parakh.example.org."
        if (self.hosts or not is_loopback(self.address)) and not (self.token or self.public):
            return (
                "Other machines could reach this server. Set an access token in PARAKH_TOKEN, "
                "or pass --public to let anyone use it."
            )
        return None

    @property
    def cookie(self) -> str:
        """What a signed-in browser holds in place of the token."""
        return hmac.new(_bytes(self.token or ""), b"browser", hashlib.sha256).hexdigest()

    def is_token(self, text: str) -> bool:
        return self.token is not None and hmac.compare_digest(_bytes(text), _bytes(self.token))

    def check_host(self, request: Request) -> None:
        """A foreign name that resolves to loopback is how a web page reaches a local server."""
        name = _host_name(request.headers.get("Host", ""))
        any_name = not self.hosts and not is_loopback(self.address)
        if not (any_name or is_loopback(name) or name in map(_host_name, self.hosts)):
            raise Forbidden("This server does not answer to that host name; see --allow-host.")

    def check_origin(self, request: Request) -> None:
        """Browsers say where a request comes from. Scripts say nothing, and pass."""
        if request.method in ("GET", "HEAD"):
            return
        if site := request.headers.get("Sec-Fetch-Site"):
            own = site in ("same-origin", "none")
        else:
            own = request.origin is None or request.origin.partition("://")[2] == request.host
        if not own:
            raise Forbidden("Pages of other sites cannot use this server.")

    def check_token(self, request: Request) -> None:
        if self.token is None:
            return
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_token(bearer.strip()):
            return
        if not hmac.compare_digest(_bytes(request.cookies.get(COOKIE, "")), _bytes(self.cookie)):
            message = "Send the access token as 'Authorization: Bearer TOKEN'."
            raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
