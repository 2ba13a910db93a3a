"""Twilio's Media Streams: its signature on the handshake, and what its messages hold.

See https://www.twilio.com/docs/voice/media-streams/websocket-messages
and https://www.twilio.com/docs/usage/security.
"""

import base64
import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from parakh.audio.decode import GAP_S
from parakh.errors import ErrorCode, ParakhError
from parakh.web.access import host_name, is_same

SIGNATURE = "X-Twilio-Signature"
RATE_HZ, ENCODING = 8000, "mulaw"
MEDIA_FORMAT = {"encoding": "audio/x-mulaw", "sampleRate": RATE_HZ, "channels": 1}
TRACKS = ("inbound", "outbound")
SILENCE = b"\xff"
LONGEST_IDENTITY = 4096  # characters; every event repeats it. Twilio's parameters are far shorter


def is_signed(token: str, headers: Mapping[str, str], path_and_query: str) -> bool:
    """The signature is the HMAC-SHA1 of the stream's URL, as Twilio was given it.

    Twilio's documentation leaves it open whether that keeps its port, or gains a final slash.
    """
    host = headers.get("Host", "")
    path = headers.get("X-Forwarded-Prefix", "").rstrip("/") + path_and_query
    hosts = (host, host_name(host), f"{host_name(host)}:443")
    urls = [f"wss://{each}{path}{end}" for each in hosts for end in ("", "/")]
    return any(is_same(headers[SIGNATURE], _signature(token, url)) for url in urls)


def _signature(token: str, url: str) -> str:
    key, signed = (text.encode(errors="surrogateescape") for text in (token, url))
    return base64.b64encode(hmac.digest(key, signed, "sha1")).decode()


@dataclass(frozen=True)
class Media:
    track: str
    start_s: float
    sound: bytes

    def after(self, received_s: float) -> bytes:
        """The sound, behind silence for any that Twilio dropped, so that times stay the call's."""
        missing_s = self.start_s - received_s
        if GAP_S[0] < missing_s < GAP_S[1]:
            return SILENCE * round(missing_s * RATE_HZ) + self.sound
        return self.sound


def read_start(message: Mapping[str, Any]) -> dict[str, Any]:
    """What tells this call from the others."""
    try:
        start = message["start"]
        form = {key: start["mediaFormat"][key] for key in MEDIA_FORMAT}
        identity = {
            "call_sid": start["callSid"],
            "stream_sid": start["streamSid"],
            "parameters": start.get("customParameters") or {},
        }
    except KeyError, TypeError:
        raise _malformed("start", "callSid, streamSid and mediaFormat") from None
    if form != MEDIA_FORMAT:
        raise _malformed("start", f"the mediaFormat of {MEDIA_FORMAT['encoding']} at {RATE_HZ} Hz")
    if len(str(identity)) > LONGEST_IDENTITY:
        raise _malformed("start", f"parameters of under {LONGEST_IDENTITY} characters")
    return identity


def read_media(message: Mapping[str, Any]) -> Media:
    try:
        media = message["media"]
        sound = base64.b64decode(media["payload"], validate=True)
        if media["track"] in TRACKS:
            return Media(media["track"], float(media.get("timestamp", 0)) / 1000, sound)
    except KeyError, TypeError, ValueError, OverflowError:
        pass
    raise _malformed("media", "a track, inbound or outbound, and a payload in base64")


def _malformed(event: str, needs: str) -> ParakhError:
    return ParakhError(ErrorCode.BAD_REQUEST, f"A '{event}' message needs {needs}.")
