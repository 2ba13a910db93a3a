"""The HTTP API, which static/openapi.json describes."""

from dataclasses import asdict

from flask import Blueprint, Response, current_app, jsonify, request
from werkzeug.exceptions import BadRequest

from parakh.detection.result import Result
from parakh.errors import ParakhError
from parakh.report.case import Settings, case_report
from parakh.report.languages import SOURCE_LANGUAGE
from parakh.web.failures import status_of
from parakh.web.service import current_service
from parakh.web.upload import Upload

api = Blueprint("api", __name__)

FLAGS = {"true": True, "1": True, "false": False, "0": False}


def flag(name: str) -> bool:
    text = request.values.get(name, "false").lower()
    if text not in FLAGS:
        raise BadRequest(f"'{name}' must be true or false.")
    return FLAGS[text]


@api.post("/api/v1/check")
def check() -> Response:
    detector, explain, upload = current_service().detector, flag("explain"), Upload()

    def work() -> Result:
        return detector.check(
            upload.file, name=upload.name, explain=explain, progress=upload.stop_if_abandoned
        )

    try:
        result, status = upload.submit(work).result(), 200
    except ParakhError as error:
        result, status = Result.failed(upload.name, error, detector.info), status_of(error)
    return Response(result.to_json(), status, mimetype="application/json")


@api.post("/api/v1/report")
def report() -> Response:
    language = request.values.get("language", SOURCE_LANGUAGE)
    detector, upload = current_service().detector, Upload()
    # The model goes by its name, because its folder on the server is no visitor's business.
    settings = Settings(detector.info.name, flag("microphone"), language)
    html = upload.submit(
        lambda: case_report(detector, upload.file, upload.name, settings, upload.stop_if_abandoned)
    ).result()
    headers = {"Content-Disposition": 'attachment; filename="report.html"'}
    return Response(html, mimetype="text/html", headers=headers)


@api.get("/api/v1/openapi.json")
def description() -> Response:
    return current_app.send_static_file("openapi.json")


@api.get("/healthz")
def health() -> Response:
    return jsonify(status="ok", model=asdict(current_service().detector.info))
