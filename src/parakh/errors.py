"""The one exception family that Parakh raises for bad input."""

from enum import StrEnum


class ErrorCode(StrEnum):
    NOT_FOUND = "not_found"
    UNREADABLE = "unreadable"
    EMPTY = "empty"
    WEB_PAGE = "web_page"
    NOT_AUDIO = "not_audio"
    NO_SOUND = "no_sound"
    NO_VIDEO = "no_video"
    DAMAGED = "damaged"
    TOO_LONG = "too_long"
    UNSUPPORTED = "unsupported"
    CRASHED = "crashed"
    BAD_MODEL = "bad_model"
    BAD_MANIFEST = "bad_manifest"
    BAD_REQUEST = "bad_request"
    MISSING_EXTRA = "missing_extra"


class ParakhError(Exception):
    """A failure that the caller can mend. `code` is stable; `message` is for people."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
