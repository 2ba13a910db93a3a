import http.client
import io
import json
import logging
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from urllib.parse import urlsplit

import numpy as np
import pytest
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import validate
from polarity import real_voice
from recordings import decoded, encoded
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from parakh.audio import rms
from parakh.audio.quality import Quality
from parakh.bundles import ModelInfo
from parakh.descriptors import evidence
from parakh.detection import result
from parakh.video import result as sync
from parakh.web.app import create_app
from parakh.web.lanes import Lane
from parakh.web.service import Service

PATIENCE_S = 60


@pytest.fixture
def service(detector):
    return Service(detector, limit_mb=3)


@pytest.fixture
def app(service):
    return create_app(service)


def post(app, content, name="note.wav", path="/api/v1/check", **form):
    return app.test_client().post(path, data={"file": (io.BytesIO(content), name), **form})


def connect(url):
    return http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)


def multipart(content):
    boundary, body = encode_multipart({"file": FileStorage(io.BytesIO(content), "note.wav")})
    return body, {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}


def test_answer_is_the_commands(app, detector, fake_wav, run_parakh, tmp_path):
    name = "आवाज़ <b>.wav"
    (tmp_path / name).write_bytes(fake_wav)
    done = run_parakh("check", name, "--json", "--model", detector.bundle.folder, cwd=tmp_path)
    response = post(app, fake_wav, name)
    assert (response.status_code, response.json["verdict"]) == (200, "fake")
    assert response.json == json.loads(done.stdout)


@pytest.mark.parametrize(
    ("content", "code"), [(b"", "empty"), (b"<html>", "web_page"), (b"words" * 99, "not_audio")]
)
def test_broken_file_gets_a_failed_result(app, content, code):
    response = post(app, content)
    assert (response.status_code, response.json["verdict"]) == (422, "error")
    assert (response.json["path"], response.json["error"]["code"]) == ("note.wav", code)


def test_wrong_calls_get_json(app, real_wav):
    client = app.test_client()
    two = {"file": [(io.BytesIO(real_wav), "a"), (io.BytesIO(real_wav), "b")]}
    responses = [
        client.post("/api/v1/check"),
        client.post("/api/v1/check", data=two),
        client.post("/api/v1/check", data=b"cut", content_type="multipart/form-data; boundary=x"),
        post(app, real_wav, explain="perhaps"),
        post(app, real_wav, path="/api/v1/report", language="fr"),
        post(app, b"", path="/api/v1/report"),
        client.get("/api/v1/check"),
        client.get("/nowhere"),
    ]
    assert [each.status_code for each in responses] == [400] * 5 + [422, 405, 404]
    assert all(each.json["error"]["message"] for each in responses)


@pytest.mark.parametrize("sent", [True, False])
def test_oversize_upload_gets_413(url, sent):
    body, headers = multipart(bytes(3_000_000))
    connection = connect(url)
    if sent:
        connection.request("POST", "/api/v1/check", body, headers)
    else:  # so large that its header alone is refused
        connection.request("POST", "/api/v1/check", headers=headers | {"Content-Length": 10**10})
    response = connection.getresponse()
    error = json.load(response)["error"]
    assert (response.status, error["code"]) == (413, "too_large")
    assert "2 MB" in error["message"]


def test_long_uploads_fill_their_own_lane_only(app, service, real_wav, monkeypatch):
    long_wav = encoded(np.zeros(61 * 16_000, np.float32))
    started, release, check = threading.Event(), threading.Event(), service.detector.check

    def held(file, name, **options):
        if name == "long.wav":
            started.set()
            release.wait(PATIENCE_S)
        return check(file, name=name, **options)

    monkeypatch.setattr(service.detector, "check", held)
    service.lanes.long = Lane(workers=1, waiting=0)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(post, app, long_wav, "long.wav")
        assert started.wait(PATIENCE_S)
        refused, short = post(app, long_wav), post(app, real_wav)
        assert not first.done()
        release.set()
    assert (refused.status_code, refused.json["error"]["code"]) == (503, "busy")
    assert int(refused.headers["Retry-After"]) > 0
    assert short.json["verdict"] == "real"
    assert first.result().status_code == post(app, long_wav).status_code == 200


def test_work_stops_when_the_client_leaves(url, detector, real_wav, monkeypatch):
    started, stopped, pause = threading.Event(), threading.Event(), threading.Event()

    def endless(file, progress, **options):
        started.set()
        try:
            while not pause.wait(0.01):
                progress(0, None)
        finally:
            stopped.set()

    monkeypatch.setattr(detector, "check", endless)
    connection = connect(url)
    connection.request("POST", "/api/v1/check", *multipart(real_wav))
    assert started.wait(PATIENCE_S)
    connection.close()
    has_stopped = stopped.wait(PATIENCE_S)
    pause.set()
    assert has_stopped


@pytest.mark.parametrize("path", ["/api/v1/check", "/page/check"])
def test_uploads_reach_neither_disk_nor_log(app, detector, path, tmp_path, monkeypatch, caplog):
    seen = []

    def crash(file, name, **options):
        seen.append((file, list(tmp_path.iterdir())))
        raise RuntimeError(f"cannot cope with {name}")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(detector, "check", crash)
    caplog.set_level(logging.DEBUG)
    response = post(app, bytes(2_000_000), "from-mother.wav", path)
    assert '"crashed"' in response.text
    [(file, on_disk)] = seen
    assert file.closed and not on_disk
    assert "RuntimeError" in caplog.text and "mother" not in caplog.text


def test_playback_survives_channels_in_antiphase(app):
    voice = real_voice()
    response = post(app, encoded(np.stack([voice, -voice], axis=1)), path="/page/playback")
    samples, _ = decoded(response.data)
    assert len(samples) == pytest.approx(len(voice), abs=1600)
    assert rms(samples) == pytest.approx(rms(voice), rel=0.15)


def test_description_is_valid_and_true(app, fake_wav):
    description = app.test_client().get("/api/v1/openapi.json").json
    validate(description)
    validator = OAS31Validator(description | {"$ref": "#/components/schemas/Result"})
    validator.validate(post(app, fake_wav, explain="true").json)
    validator.validate(post(app, b"").json)

    schemas = description["components"]["schemas"]
    records = (result.Result, result.Segment, result.ChannelResult, result.Failure, Quality)
    records += (evidence.Evidence, evidence.Finding, evidence.Contribution, ModelInfo)
    for record in (*records, sync.SyncResult, sync.SyncSegment):
        assert set(schemas[record.__name__]["properties"]) == {f.name for f in fields(record)}
    for enum in (result.Verdict, result.Reason, sync.SyncVerdict, sync.SyncReason):
        assert set(schemas[enum.__name__]["enum"]) == set(enum)


@pytest.mark.parametrize(
    ("accepted", "language"),
    [("mr-IN,en;q=0.8", "mr"), ("fr, en;q=0.2, bn;q=0.5", "bn"), ("ta", "en"), ("", "en")],
)
def test_page_follows_the_browsers_language(app, accepted, language):
    response = app.test_client().get("/", headers={"Accept-Language": accepted})
    assert f'<html lang="{language}">' in response.text
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_taken_port_is_a_wrong_call(url, detector, run_parakh):
    done = run_parakh("serve", "--port", urlsplit(url).port, "--model", detector.bundle.folder)
    assert done.returncode == 2
    assert "Cannot listen" in done.stderr
