"""The manual's commands exist, and those of docs/commands.md run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from recordings import FORMS, encoded, spoken, tone

from parakh.cli import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def shell_blocks(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [block.replace("\\\n", " ") for block in blocks]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_and_linked_file_exists(page):
    commands = typer.main.get_command(build_app()).commands
    for name, rest in re.findall(r"\bparakh ([a-z][\w-]*)([^|#&\n]*)", "".join(shell_blocks(page))):
        known = {"--help", *(option for each in commands[name].params for option in each.opts)}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= known, f"{name}{rest}"
    links = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_examples_of_the_commands_page_run(tmp_path):
    (tmp_path / "note.opus").write_bytes(encoded(spoken(), *FORMS["opus"]))
    for label, samples in (("real", tone(1)), ("fake", spoken())):
        (tmp_path / "clips" / label).mkdir(parents=True)
        (tmp_path / "clips" / label / "a.wav").write_bytes(encoded(samples))
    script = "".join(shell_blocks(ROOT / "docs/commands.md"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    written = {"results.jsonl", "evaluation", "heard.wav"}
    assert written <= {file.name for file in tmp_path.iterdir()}
