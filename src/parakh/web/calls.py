"""Live calls over a WebSocket, as bare samples or in Twilio's messages."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web
from werkzeug.exceptions import BadRequest, Forbidden

from parakh.detection.detector import Detector
from parakh.errors import ErrorCode, ParakhError
from parakh.web import twilio
from parakh.web.failures import as_failure, error_body
from parakh.web.lanes import busy
from parakh.web.legs import CallLeg, Event
from parakh.web.visit import Fields, Visit

FORM = ("rate_hz", "encoding", "channels")
LOOK_UP_EVERY_S = 1  # at the limits, while no sound comes
CLOSING_S = 2  # for the client's half of the closing handshake
CLOSE_CODES = {
    "stop": WSCloseCode.OK,
    "stopping": WSCloseCode.SERVICE_RESTART,
    ErrorCode.CRASHED: WSCloseCode.INTERNAL_ERROR,
}


class Ending(Exception):
    """Why a call ends. Without a message, nothing went wrong on the server's side of it."""

    def __init__(self, cause: str, message: str = "") -> None:
        self.cause, self.message = cause, message


async def stream(visit: Visit) -> web.StreamResponse:
    service, request = visit.service, visit.request
    may_be_twilio = _admit(visit)
    fields = Fields((*FORM, "triage"), request.query.items())
    limit_bytes = service.limits.message_bytes + 1  # aiohttp refuses a message of its limit
    socket = web.WebSocketResponse(timeout=CLOSING_S, compress=False, max_msg_size=limit_bytes)
    if not socket.can_prepare(request):
        raise BadRequest("This path takes a WebSocket.")
    detector = service.detector
    if fields.flag("triage"):
        detector = await asyncio.to_thread(service.checker(triage=True).detector)
    if service.calls >= service.limits.calls:
        raise busy(f"The server has its limit of {service.limits.calls} calls at once.")
    call = Call(visit, socket, detector, _stated_track(detector, fields), may_be_twilio)
    service.calls += 1
    try:
        await visit.begin(socket)
        cause = await call.follow()
    finally:
        service.calls -= 1
    service.metrics.call_endings.labels(cause).inc()
    await socket.close(code=CLOSE_CODES.get(cause, WSCloseCode.POLICY_VIOLATION))
    return socket


def _admit(visit: Visit) -> bool:
    """Whether this caller may speak as Twilio, and so write to the operator's outlets."""
    access, headers = visit.service.access, visit.request.headers
    access.check_origin(headers)
    if twilio.SIGNATURE in headers and access.twilio_token:
        if not twilio.is_signed(access.twilio_token, headers, visit.request.raw_path):
            raise Forbidden("Twilio's signature does not fit this URL and PARAKH_TWILIO_TOKEN.")
        return True
    access.check_token(headers)
    if twilio.SIGNATURE in headers and not visit.service.outlets:
        raise BadRequest("Twilio reads no replies. Serve with --events-file or --events-url.")
    return bool(access.token or not access.twilio_token)


def _stated_track(detector: Detector, fields: Fields) -> CallLeg | None:
    """Twilio's URLs cannot have a query, so a caller may state no form."""
    if not fields.values.keys() & FORM:
        return None
    rate_hz, channels = fields.whole_number("rate_hz"), fields.whole_number("channels", "1")
    try:
        return CallLeg(detector, rate_hz, fields.values.get("encoding", ""), channels)
    except ParakhError as error:
        raise BadRequest(error.message) from None


class Call:
    def __init__(
        self,
        visit: Visit,
        socket: web.WebSocketResponse,
        detector: Detector,
        stated: CallLeg | None,
        may_be_twilio: bool,
    ) -> None:
        self._visit, self._service, self._socket = visit, visit.service, socket
        self._detector, self._stated, self._may_be_twilio = detector, stated, may_be_twilio
        self._tracks: dict[str, CallLeg] = {}  # those with sound; bare samples have no name
        self._identity: dict[str, Any] | None = None  # of a Twilio call
        # Twilio logs a fault for any message that is not one of its own.
        self._reads_replies = twilio.SIGNATURE not in visit.request.headers
        self._started_at_s = self._heard_at_s = time.monotonic()
        self._sequence = 0

    async def follow(self) -> str:
        """However the call ends, what was heard is judged. Returns the cause of its end."""
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_UP_EVERY_S):
                        while not self._take(await self._socket.receive()):
                            pass
                for name, track in self._tracks.items():
                    while track.is_due:
                        await self._judge(name, track.hear)
                self._check_limits()
        except Exception as error:
            ending = self._ending_for(error)
        if ending.cause == "stop" and not self._tracks:
            ending = Ending(ErrorCode.EMPTY, "The call carried no sound.")
        await self._tell_fault(ending)
        if ending.cause == ErrorCode.CRASHED:
            return ending.cause  # some sound went unheard, so there is no result to vouch for
        for name, track in self._tracks.items():
            try:
                while track.is_due:
                    await self._judge(name, track.hear)
                await self._judge(name, track.finish)
            except Exception as error:
                if (later := self._ending_for(error)).cause != ending.cause:
                    await self._tell_fault(ending := later)
        return ending.cause

    def _ending_for(self, error: Exception) -> Ending:
        if isinstance(error, Ending):
            return error
        if isinstance(error, ConnectionError):
            return Ending("hung_up")
        failure = as_failure(error, self._visit.id)
        return Ending(failure.code, failure.message)

    def _take(self, message: WSMessage) -> bool:
        """Whether there is now enough sound to judge."""
        if message.type == WSMsgType.BINARY:
            if not self._stated or self._identity:
                raise _wrong("Binary messages need ?rate_hz=…&encoding=… and no 'start' message.")
            return self._gather("", self._stated, message.data)
        if message.type == WSMsgType.TEXT:
            return self._take_text(message.data)
        if getattr(message.data, "code", None) == WSCloseCode.MESSAGE_TOO_BIG:
            limit_bytes = self._service.limits.message_bytes
            raise Ending("too_large", f"A message is over the limit of {limit_bytes:,} bytes.")
        raise Ending("hung_up")

    def _take_text(self, text: str) -> bool:
        try:
            message = json.loads(text)
            event = message["event"]
        except ValueError, KeyError, TypeError, RecursionError:
            raise _wrong('A text message must be JSON, such as {"event": "stop"}.') from None
        if event == "media" and self._identity:
            media = twilio.read_media(message)
            track = self._tracks.get(media.track)
            track = track or CallLeg(self._detector, twilio.RATE_HZ, twilio.ENCODING)
            return self._gather(media.track, track, media.after(track.received_s))
        if event == "stop":
            raise Ending("stop")
        if event == "start" and not (self._identity or self._tracks):
            if not self._may_be_twilio:
                raise Ending("forbidden", "Twilio's messages need Twilio's signature.")
            self._identity = twilio.read_start(message)
        # Twilio also sends 'dtmf' and 'mark', and may add more.
        elif event in ("start", "media") or not (self._identity or event == "connected"):
            raise _wrong("Send sound and then 'stop', or Twilio's messages in their order.")
        return False

    def _gather(self, name: str, track: CallLeg, sound: bytes) -> bool:
        if sound:
            self._tracks[name], self._heard_at_s = track, time.monotonic()
            track.gather(sound)
        return track.is_due

    def _check_limits(self) -> None:
        limits, now_s = self._service.limits, time.monotonic()
        if now_s >= self._service.calls_end_at_s:
            raise Ending("stopping", "The server is stopping.")
        if now_s - self._heard_at_s > limits.idle_s:
            raise Ending("timeout", f"No sound came for {limits.idle_s:g} seconds.")
        lengths_s = [track.received_s for track in self._tracks.values()]
        if max([now_s - self._started_at_s, *lengths_s]) > limits.call_s:
            message = f"The call is longer than the limit of {limits.call_s / 3600:g} hours."
            raise Ending(ErrorCode.TOO_LONG, message)

    async def _judge(self, name: str, work: Callable[[], list[Event]]) -> None:
        metrics, start_s = self._service.metrics, time.monotonic()
        events = await asyncio.wrap_future(self._service.call_threads.submit(work))
        metrics.call_lag_seconds.observe(time.monotonic() - start_s)
        for event in events:
            if "result" in event:
                metrics.results.labels("call", event["result"]["verdict"]).inc()
            await self._tell(event | {"track": name} if name else event)

    async def _tell_fault(self, ending: Ending) -> None:
        if ending.message:
            body = error_body(ending.cause, ending.message)
            await self._tell({"event": "error", **body, "request_id": self._visit.id})

    async def _tell(self, event: Event) -> None:
        if self._identity:
            self._sequence += 1
            event = event | self._identity | {"sequence": self._sequence}
        line = json.dumps(event)
        for outlet in self._service.outlets if self._identity else ():
            outlet.put(line, is_vital=event["event"] != "segment")
        if self._reads_replies and not self._socket.closed:
            with suppress(ConnectionError):  # sound that came before it left is still to be judged
                await self._socket.send_str(line)


def _wrong(message: str) -> Ending:
    return Ending(ErrorCode.BAD_REQUEST, message)
