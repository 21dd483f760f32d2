"""No file but the schema spells the name of a study's file."""

import ast
import re
from pathlib import Path

import pytest

import claimscope
from claimscope.study import schema

PACKAGE = Path(claimscope.__file__).parent
CONSTANTS = [v for name, v in vars(schema).items() if name.isupper() and isinstance(v, str)]
FILES = {*schema.COLUMNS, *(name for name in CONSTANTS if "." in name)}
FOLDERS = {schema.ESTIMATES, schema.CODING, schema.FIGURES, schema.HISTORY, schema.CACHE}
CACHES = {value for name, value in vars(schema).items() if name.endswith("_CACHE")}
SPELLED = re.compile(
    rf"(?<![\w./-])(?:(?:{'|'.join(map(re.escape, FILES))})\b|(?:{'|'.join(FOLDERS)})/)"
)


def prose(node):
    """The parts of a node that are a docstring or a help text."""
    match node:
        case ast.Expr(ast.Constant() as text) | ast.keyword("help", text):
            return ast.walk(text)
        case ast.Subscript(ast.Name("Annotated")):
            return ast.walk(node)
    return ()


def spelled_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    exempt = {part for node in nodes for part in prose(node)}
    for node in nodes:
        match node:
            case ast.Constant(str(text)) if node not in exempt:
                yield from SPELLED.findall(text)
            # A bare folder's name is also a word, so it counts only where it makes a path.
            case ast.BinOp(_, ast.Div(), ast.Constant(name)) if name in FOLDERS | CACHES:
                yield name
            case ast.Call(ast.Attribute(_, "file" | "new_file" | "has"), [ast.Constant(name)]):
                yield from FOLDERS & {name}


def test_only_the_schema_spells_a_files_name():
    modules = set(PACKAGE.rglob("*.py")) - {Path(schema.__file__)}
    found = {file: list(spelled_names(file.read_text("utf-8"))) for file in modules}
    found |= {file: SPELLED.findall(file.read_text("utf-8")) for file in PACKAGE.rglob("*.html")}
    assert {str(file.relative_to(PACKAGE)): names for file, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('study.scan("matches.parquet")', ["matches.parquet"]),
        ('fail(f"See claims.csv in {study}.")', ["claims.csv"]),
        ('name = f"coding/{number}.csv"', ["coding/"]),
        ('study.cache / "vectors"', ["vectors"]),
        ('study.file("estimates")', ["estimates"]),
        ('"""Reads claims.csv."""\nOption(help="See claims.csv.")', []),
        ('manifest["estimates"], "my-claims.csv"', []),
    ],
)
def test_a_spelled_name_is_found(source, names):
    assert list(spelled_names(source)) == names
