import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings that are not ours to distribute."""
    folder = os.environ.get("PARAKH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set PARAKH_DATA to the folder that holds corpus/, formats/ and video/")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def run_parakh():
    """Runs the command in a process of its own, as a user would. No run may print a traceback."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "parakh", *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        done = subprocess.run(command, encoding="utf-8", timeout=600, **(streams | options))
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
