"""These apps listen nowhere: Flask's test client calls them directly."""

import pytest

from parakh.errors import ParakhError
from parakh.web.access import Access
from parakh.web.app import create_app
from parakh.web.service import Service

TOKEN = "correct-horse-battery"
ADMITTED = 400  # past every guard, a request without a file is a wrong call


@pytest.fixture
def client_of(detector):
    return lambda **access: create_app(Service(detector, 1, Access(**access))).test_client()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, ADMITTED),
        ({"Host": "127.0.0.1:8000"}, ADMITTED),
        ({"Host": "[::1]:8000"}, ADMITTED),
        ({"Origin": "http://localhost"}, ADMITTED),
        ({"Sec-Fetch-Site": "same-origin"}, ADMITTED),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_its_own_page_and_scripts_drive_a_local_server(client_of, headers, status):
    assert client_of().post("/api/v1/check", headers=headers).status_code == status


@pytest.mark.parametrize(
    "access",
    [
        {"address": "0.0.0.0"},
        {"address": ""},
        {"hosts": ("parakh.test",)},
        {"hosts": ("https://parakh.test",), "public": True},
        {"address": "0.0.0.0", "token": ""},
        {"token": "short"},
        {"token": TOKEN, "public": True},
    ],
)
def test_unsafe_or_unclear_settings_are_refused(access):
    with pytest.raises(ParakhError):
        Access(**access)


def test_allowed_host_is_the_only_other_one(client_of):
    client = client_of(hosts=("Parakh.test",), public=True)
    assert client.get("/", headers={"Host": "parakh.test:8443"}).status_code == 200
    assert client.get("/", headers={"Host": "other.test"}).status_code == 403


def test_token_guards_all_but_health(client_of):
    client = client_of(token=TOKEN)
    for path in ("/api/v1/check", "/api/v1/report", "/page/check", "/page/playback"):
        statuses = [
            client.post(path, headers={"Authorization": f"Bearer {token}"}).status_code
            for token in ("", "wróng", TOKEN)
        ]
        assert statuses == [401, 401, ADMITTED]
    assert client.get("/healthz").json["status"] == "ok"


def test_browser_signs_in_without_keeping_the_token(client_of):
    client = client_of(token=TOKEN)
    assert 'name="token"' in client.get("/").text
    assert client.post("/sign-in", data={"token": "wrong"}).status_code == 401
    assert client.get("/").status_code == 401
    assert TOKEN not in client.post("/sign-in", data={"token": TOKEN}).headers["Set-Cookie"]
    assert client.get("/").status_code == 200
