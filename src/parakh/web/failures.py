"""Every failure as a status and a JSON body, and nothing about an upload in the log."""

import logging
import traceback
from http import HTTPStatus

from parakh.errors import ErrorCode, ParakhError

STATUSES = {
    ErrorCode.BAD_REQUEST: HTTPStatus.BAD_REQUEST,
    ErrorCode.CRASHED: HTTPStatus.INTERNAL_SERVER_ERROR,
    ErrorCode.BAD_MODEL: HTTPStatus.INTERNAL_SERVER_ERROR,
    ErrorCode.MISSING_EXTRA: HTTPStatus.INTERNAL_SERVER_ERROR,
}
CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: ErrorCode.NOT_FOUND,
    413: "too_large",
    500: ErrorCode.CRASHED,
    503: "busy",
}


def status_of(error: ParakhError) -> int:
    return STATUSES.get(error.code, HTTPStatus.UNPROCESSABLE_ENTITY)


def refusal(status: int, message: str, limit_mb: int) -> dict[str, dict[str, str]]:
    """The body for a request that was turned away. Its `error` is shaped like a result's."""
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        message = f"The upload is over this server's limit of one file of {limit_mb} MB."
    return {"error": {"code": CODES.get(status, ErrorCode.BAD_REQUEST), "message": message}}


def as_failure(error: BaseException) -> ParakhError:
    """A bug is logged without its message, which could quote the upload."""
    if isinstance(error, ParakhError):
        return error
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("parakh.web").error("Unexpected %s at\n%s", type(error).__name__, frames)
    return ParakhError(ErrorCode.CRASHED, "Parakh failed on this request. The fault is logged.")
