"""Every option is declared once, and shows in help, on the command line and to type checkers."""

import ast
import inspect
import pydoc
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, get_args

import pytest
import typer

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.errors import naming_flags
from claimscope.options import with_options
from scripts.write_stub import STUB, stub_text
from tests.manual.pages import PAGES, blocks

PACKAGE = Path(claimscope.__file__).parent
PUBLIC = {name: getattr(claimscope, name) for name in claimscope.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
METHODS = {
    method.__qualname__: method
    for kind in filter(inspect.isclass, PUBLIC.values())
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_")
}


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p for p in parameters if p.kind is p.KEYWORD_ONLY}


def commands(command):
    for inner in command.commands.values():
        yield from commands(inner) if hasattr(inner, "commands") else [inner]


def test_no_signature_hides_its_options():
    hiding = [
        name for name, f in (FUNCTIONS | METHODS).items() if "**" in str(inspect.signature(f))
    ]
    assert hiding == []


def test_every_keyword_is_explained():
    unexplained = [
        f"{name}({keyword})"
        for name, function in FUNCTIONS.items()
        for keyword in keywords(function)
        if not re.search(rf"(?m)^{keyword} : .+\n    \S|``{keyword}\b", function.__doc__)
    ]
    assert unexplained == []


def test_help_gives_type_default_and_meaning():
    shown = " ".join(pydoc.render_doc(claimscope.run, renderer=pydoc.plaintext).split())
    assert "window : int, default 2 Sentences in a passage." in shown
    assert "news_since : str | date | None, default None First day" in shown


def test_each_command_has_its_functions_options():
    checked = 0
    for command in commands(typer.main.get_command(app)):
        flags = {parameter.name for parameter in command.params}
        for name in re.findall(
            r"claimscope\.(\w+)\([^()]*\*\*", inspect.getsource(command.callback)
        ):
            assert keywords(FUNCTIONS[name]).keys() - flags <= {"keep"}, command.name
            own = inspect.unwrap(command.callback).__code__
            named = own.co_varnames[: own.co_argcount]
            assert flags - set(named) <= keywords(FUNCTIONS[name]).keys(), command.name
            checked += 1
    assert checked > 25


def test_what_a_function_returns_is_exported():
    for name, function in FUNCTIONS.items():
        returned = function.__annotations__["return"]
        for kind in (returned, *get_args(returned)):
            if inspect.isclass(kind) and kind.__module__.startswith("claimscope"):
                assert PUBLIC.get(kind.__name__) is kind, name


def test_groups_share_a_keyword_unless_they_have_a_prefix():
    @dataclass(frozen=True)
    class Sized:
        size: Annotated[int, "How large."] = 1

    @with_options
    def sizes(*, first: Sized, second: Sized, third: Annotated[Sized, "other_"]):
        """Three groups."""
        return first.size, second.size, third.size

    assert list(keywords(sizes)) == ["size", "other_size"]
    assert sizes(size=5) == (5, 5, 1)
    assert sizes(other_size=5) == (1, 1, 5)
    with pytest.raises(ClaimscopeError, match="no option 'first'"):
        sizes(first=Sized())


@pytest.mark.parametrize(
    ("given", "in_python", "in_a_shell"),
    [
        ({"news_copies": "twice"}, "`news_copies`", "--news-copies"),
        ({"posts_text": "body"}, "`posts_text`", "--posts-text"),
        ({"news_date": "day"}, "`news_date`", "--news-date"),
        ({"radius": 1.0}, "method='dbscan'", "--method dbscan"),
    ],
)
def test_errors_name_an_option_as_it_was_given(tmp_path, given, in_python, in_a_shell):
    texts = [{"text": "Save the lido"}]
    with pytest.raises(ClaimscopeError, match=in_python):
        claimscope.run(texts, texts, tmp_path / "study", **given)
    with naming_flags(), pytest.raises(ClaimscopeError, match=in_a_shell):
        claimscope.run(texts, texts, tmp_path / "study", **given)


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(ClaimscopeError, match="Did you mean 'posts_text'"):
        claimscope.run("posts.csv", "news.csv", "study", post_text="body")


def test_importing_the_package_loads_nothing_else():
    code = "import sys, claimscope; print([m for m in sys.modules if 'claimscope.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_stub_is_current():
    assert STUB.read_text("utf-8") == stub_text(), "Run `make stubs`."


def test_only_the_command_line_spells_flags():
    """Elsewhere `errors.option` does, as Python's users know an option by its keyword."""
    spelt = []
    for path in sorted(PACKAGE.rglob("*.py")):
        # Migrations recognise what earlier releases stored.
        if path.parent.name == "cli" or path.name in ("errors.py", "migrations.py"):
            continue
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        exempt = {node.value for node in nodes if isinstance(node, ast.Expr)}  # Docstrings.
        for node in nodes:
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "Flag":
                exempt.update(ast.walk(node))
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and node not in exempt
            ):
                text = re.sub(r"`claimscope [^`]*`?", "", node.value)
                if re.search(r"(?<![\w(-])--[a-z]|\s-[okn]\b", text):
                    spelt.append(f"{path.relative_to(PACKAGE)}:{node.lineno}")
    assert spelt == []


@pytest.mark.external
def test_a_type_checker_takes_the_manual_and_refuses_mistakes(tmp_path, monkeypatch):
    for page in PAGES:
        code = "\n".join(block.code for block in blocks(page) if block.language == "python")
        (tmp_path / f"page_{page.stem.replace('-', '_')}.py").write_text(code, "utf-8")
    (tmp_path / "counted.py").write_text(
        "import claimscope\n"
        "counts = claimscope.count(['Ban coal'])\n"
        "claimscope.fit_topics(counts, 2).infer(counts).perplexity(counts)\n"
    )
    mistakes = [
        'claimscope.run("posts.csv", "news.csv", "study", post_text="body")',
        'claimscope.trace("study", window="two")',
        'claimscope.embed(["Ban coal"], encoder=3)',
        'claimscope.count(["Ban coal"]).weight().trim(min_doc=2)',
        'claimscope.load_topics("topics").infer("news.csv", txet="body")',
    ]
    (tmp_path / "mistakes.py").write_text("\n".join(["import claimscope", *mistakes]))
    monkeypatch.setenv("MYPYPATH", str(PACKAGE.parent))
    lenient = ["--ignore-missing-imports", "--follow-imports=silent", "--allow-redefinition"]
    command = [sys.executable, "-m", "mypy", *lenient, "."]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    wrong = set(re.findall(r"(?m)^(\S+\.py:\d+): error", shown))
    assert wrong == {f"mistakes.py:{line}" for line in range(2, len(mistakes) + 2)}, shown
