"""The manual names everything public, and its links lead somewhere."""

import re

import typer

import claimscope
from claimscope.cli.main import app
from tests.manual.pages import FENCE, PAGES

MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def command_lines(command, line):
    yield line
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, f"{line} {name}")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_command_is_shown():
    lines = command_lines(typer.main.get_command(app), "claimscope")
    assert [line for line in lines if not re.search(rf"{line}\b", MANUAL)] == []


def test_every_public_name_is_shown():
    code = "\n".join(re.findall(r"(?s)```.*?```|`[^`]+`", MANUAL))

    def is_shown(name):
        return re.search(rf"\b{name}\b" if name[0].isupper() else rf"claimscope\.{name}\b", code)

    assert [name for name in claimscope.__all__ if not is_shown(name)] == []


def test_links_reach_their_files_and_headings():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
