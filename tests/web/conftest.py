import threading

import pytest
from polarity import fake_voice, real_voice, save_model
from recordings import encoded

from parakh.detection.detector import Detector
from parakh.web.server import create_server, run, url_of
from parakh.web.service import Service


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    return Detector(save_model(tmp_path_factory.mktemp("web") / "model"), threads=1)


@pytest.fixture(scope="session")
def real_wav():
    return encoded(real_voice())


@pytest.fixture(scope="session")
def fake_wav():
    return encoded(fake_voice())


@pytest.fixture(scope="session")
def serve():
    """Starts Waitress on a free loopback port, and gives its address."""
    running = []

    def start(service):
        server = create_server(service, 0)
        thread = threading.Thread(target=run, args=[server], daemon=True)
        thread.start()
        running.append((server, thread))
        return url_of(server)

    yield start
    for server, thread in running:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda server=server: server.asyncore.close_all(server._map))
        thread.join()


@pytest.fixture(scope="session")
def url(serve, detector):
    return serve(Service(detector, limit_mb=2))
