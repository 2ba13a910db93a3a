"""Every request's way in: the checks before its body is read, its route, and its failures."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from aiohttp import web
from flask import Flask
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from parakh.errors import ErrorCode
from parakh.web import api, calls, page_uploads
from parakh.web.app import answer_with
from parakh.web.assignment import Abandoned
from parakh.web.failures import CODES, as_failure, error_body, status_of
from parakh.web.lanes import busy
from parakh.web.visit import Visit

READING = ("GET", "HEAD")
CLIENT_LEFT = 499  # nginx's number for it; only the metrics see it


class Route(NamedTuple):
    methods: tuple[str, ...]
    answer: Callable[[Visit], Awaitable[web.StreamResponse]]
    checks_own_access: bool = False


# Any other path is the Flask app's.
ROUTES = {
    "/api/v1/check": Route(("POST",), api.check),
    "/api/v1/report": Route(("POST",), api.report),
    "/api/v1/stream": Route(("GET",), calls.stream, checks_own_access=True),
    "/api/v1/openapi.json": Route(READING, api.description),
    "/healthz": Route(READING, api.health, checks_own_access=True),
    "/metrics": Route(READING, api.metrics),
    "/page/check": Route(("POST",), page_uploads.check),
    "/page/members": Route(("POST",), page_uploads.members),
    "/page/playback": Route(("POST",), page_uploads.playback),
}


async def answer(app: Flask, visit: Visit) -> web.StreamResponse:
    request, metrics, start_s = visit.request, visit.service.metrics, time.monotonic()
    route = ROUTES.get(request.path) or Route((request.method,), partial(answer_with, app), True)
    try:
        _admit(visit, route)
        response = await route.answer(visit)
    except Abandoned, ConnectionError:
        response = web.Response(status=CLIENT_LEFT)
        visit.hang_up()
    except HTTPException as error:
        response = _refusal(error)
    except Exception as error:
        failure = as_failure(error, visit.id)
        body = error_body(failure.code, failure.message)
        response = web.json_response(body, status=status_of(failure))
    label = request.path if request.path in ROUTES else "page"
    metrics.requests.labels(label, response.status).inc()
    if not isinstance(response, web.WebSocketResponse):
        metrics.request_seconds.labels(label).observe(time.monotonic() - start_s)
    if not response.prepared:
        if visit.has_begun:
            visit.hang_up()  # a failure cannot follow half of another answer
        if visit.service.is_stopping or not request.content.is_eof():
            response.force_close()
        visit.stamped(response)
    return response


def _admit(visit: Visit, route: Route) -> None:
    request, access = visit.request, visit.service.access
    access.check_host(request.headers)
    if request.method not in READING:
        access.check_origin(request.headers)
    if not route.checks_own_access:
        access.check_token(request.headers)
    if request.method not in route.methods:
        raise MethodNotAllowed(route.methods)
    if visit.service.is_stopping:
        raise busy("The server is stopping.")


def _refusal(error: HTTPException) -> web.Response:
    status = error.code or 500
    body = error_body(CODES.get(status, ErrorCode.BAD_REQUEST), error.description or "")
    headers = [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
    return web.json_response(body, status=status, headers=headers)
