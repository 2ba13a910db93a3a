"""The Flask app: its routes, and the checks and headers around every one of them."""

import mimetypes

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException, Unauthorized

from parakh.web.api import api
from parakh.web.failures import as_failure, refusal, status_of
from parakh.web.page import page, render_page
from parakh.web.service import Service, current_service

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
NEED_NO_TOKEN = {"static", "page.shared_styles", "page.sign_in", "page.sign_in_again", "api.health"}


def create_app(service: Service) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    app = Flask(__name__)
    app.extensions["parakh"] = service
    app.config |= {"MAX_CONTENT_LENGTH": service.request_limit_bytes, "MAX_FORM_PARTS": 16}
    app.register_blueprint(api)
    app.register_blueprint(page)
    app.before_request(_admit)
    app.after_request(_protect)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(Exception, _fail)
    return app


def _admit() -> None:
    access = current_service().access
    access.check_host(request)
    access.check_origin(request)
    if request.endpoint not in NEED_NO_TOKEN:
        access.check_token(request)


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _refuse(error: HTTPException) -> Response:
    status = error.code or 500
    if isinstance(error, Unauthorized) and request.endpoint == "page.index":
        response = render_page("sign_in.html", refused=False)
    else:
        response = jsonify(refusal(status, error.description or "", current_service().limit_mb))
    response.status_code = status
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _fail(error: Exception) -> tuple[Response, int]:
    failure = as_failure(error)
    return jsonify(error={"code": failure.code, "message": failure.message}), status_of(failure)
