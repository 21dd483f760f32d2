"""Runs the manual's shell, Python and R examples, each page in a folder of its own.

The folder holds the demo's posts.csv and news.csv, and its finished study as study/. A block that
starts with "# Needs", or runs pip or make, is checked for its syntax and options only.
"""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import traceback
from pathlib import Path
from unittest import mock

import pytest
import typer

import claimscope
from claimscope.cli.main import app
from tests.manual.pages import PAGES, Block, blocks

SHELLS = ("sh", "bash", "shell")
EXEMPT = re.compile(r"\A# Needs|pip install|^make ", re.MULTILINE)


def commands(code):
    lines = (line.strip() for line in code.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def is_plain_call(line):
    unquoted = re.sub(r"'[^']*'|\"[^\"$`]*\"|\s#.*", "", line)
    return line.startswith("claimscope ") and not re.search(r"[|&;<>$*`{~]", unquoted)


def run_program(*arguments):
    done = subprocess.run(arguments, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr[-2000:]


def run_shell(code):
    if not all(map(is_plain_call, commands(code))):
        run_program("bash", "-e", "-o", "pipefail", "-c", code)
        return
    # In this process, models and kernels load once for the whole manual.
    for line in commands(code):
        assert not app(shlex.split(line, comments=True)[1:], standalone_mode=False), line


def check_options(line):
    command = typer.main.get_command(app)
    for word in shlex.split(line, comments=True)[1:]:
        if word.startswith("-"):
            known = [name for p in command.params for name in (*p.opts, *p.secondary_opts)]
            assert word.partition("=")[0] in [*known, "--help"], f"No option {word} in: {line}"
        elif hasattr(command, "commands"):
            assert word in command.commands, f"No command {word} in: {line}"
            command = command.commands[word]


def run_block(block, namespace):
    runs = not EXEMPT.search(block.code)
    calls = [line for line in commands(block.code) if line.startswith("claimscope ")]
    if block.language == "python":
        compiled = compile(block.code, block.place, "exec")
        if runs:
            exec(compiled, namespace)
    elif block.language in SHELLS and runs:
        run_shell(block.code)
    elif block.language in SHELLS:
        for line in calls:
            check_options(line)
    elif block.language == "r":
        Path(".example.R").write_text(block.code, "utf-8")
        script = [".example.R"] if runs else ["-e", "invisible(parse('.example.R'))"]
        run_program("Rscript", "--save", "--restore", *script)
    elif not block.language:
        assert not calls, "Mark this block as sh, so that it is run."


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    for name in ("posts.csv", "news.csv"):
        shutil.copy(Path(claimscope.__file__).parent / "example" / name, folder)
    claimscope.demo(folder / "study")
    return folder


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    """Undoes what examples do to the process: its folder, environment and logging."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("claimscope")
    monkeypatch.setattr(log, "handlers", [])
    level = log.level
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with mock.patch.dict(os.environ, PATH=search_path):
        yield
    log.setLevel(level)


@pytest.mark.external
@pytest.mark.usefixtures("in_own_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, demo_folder):
    shutil.copytree(demo_folder, ".", dirs_exist_ok=True)
    namespace, failures = {"__name__": "example"}, []
    for block in blocks(page):
        try:
            run_block(block, namespace)
        except Exception:
            failures.append(f"{block.place}\n{traceback.format_exc(-2)}")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.mark.usefixtures("in_own_folder")
@pytest.mark.parametrize(
    ("language", "code", "message"),
    [
        ("sh", "claimscope read absent.csv", "absent.csv"),
        pytest.param(
            *("sh", "echo broken >&2; false | cat", "broken"),
            marks=pytest.mark.skipif(sys.platform == "win32", reason="needs bash"),
        ),
        ("sh", "# Needs a server.\nclaimscope codebook add study --no-such-thing", "No option"),
        ("sh", "pip install .\nclaimscope dmeo", "No command"),
        ("python", "claimscope.read", "not defined"),
        ("python", "# Needs a server.\nprint(", "never closed"),
        ("", "claimscope demo", "Mark this block"),
    ],
)
def test_a_broken_example_is_caught(language, code, message):
    with pytest.raises(Exception, match=message):
        run_block(Block("page.md:1", language, code), {})
