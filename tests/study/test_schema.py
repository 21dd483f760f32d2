"""The schema describes what a study holds, and nothing else spells its files' names."""

import typing
from importlib.resources import files
from types import UnionType

import polars as pl
import pytest

import claimscope
from claimscope.study import schema

OPTIONAL_COLUMNS = {
    schema.ARTICLES: ["headline"],
    schema.MATCHES: [*schema.SPEAKER_COLUMNS, "sentiment"],
    schema.TRENDS: schema.CORRECTED_COLUMNS,
    schema.ESTIMATE_FILES["counts"]: ["disagree", "neither", "not_judged"],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Part of the example, taken through every step."""
    folder = tmp_path_factory.mktemp("whole")
    posts, news = (
        pl.read_csv((files("claimscope") / "example" / name).read_bytes()).filter(
            pl.col("text").str.contains("(?i)sewage|bees")
        )
        for name in ("posts.csv", "news.csv")
    )
    path = folder / "study"
    claimscope.discover(posts, path, writer=lambda messages: "No.")
    with claimscope.edit_codebook(path) as codebook:
        codebook.move(1, "Rivers")
    claimscope.trace(path, news, sentiment=True, event="2024-05-14")
    (sheet,) = claimscope.sample(path, 1, folder / "teach.csv", teach=True)
    claimscope.teach(path, pl.read_csv(sheet).with_columns(code=pl.lit("agree")))
    claimscope.intrusion_test(path, 2, folder / "intrusion.csv")
    (sheet,) = claimscope.sample(path, 10, folder / "sheet.csv")
    claimscope.validate(path, [pl.read_csv(sheet).with_columns(code=pl.lit("agree"))])
    claimscope.report(path, figures="none")
    return claimscope.Study(path)


@pytest.mark.parametrize("name", sorted(set(schema.COLUMNS) - {schema.ENCODER_PROBE}))
def test_a_table_has_the_declared_columns(study, name):
    read = pl.read_parquet if name.endswith(".parquet") else pl.read_csv
    optional = OPTIONAL_COLUMNS.get(name, ())
    columns = [column for column in read(study.file(name)).columns if column not in optional]
    assert columns == list(schema.COLUMNS[name])


def test_every_file_is_declared(study):
    declared = {value for value in vars(schema).values() if isinstance(value, str)}
    declared |= {schema.draw_frame(1), *map(schema.matcher_lessons, ("posts", "news"))}
    declared |= set(schema.COLUMNS)
    declared |= {schema.sheet_version(file.stem) for file in study.path.glob("sheet_versions/v*")}
    cache = study.cache
    written = [file for file in study.path.rglob("*") if cache not in file.parents]
    names = {file.relative_to(study.path).as_posix() for file in written if file.is_file()}
    assert names | {folder.name for folder in cache.iterdir()} <= declared
    assert {file.name for file in study.path.iterdir()} <= schema.OWN_NAMES


def faults(value, kind, where):
    """Where a value read from JSON departs from its type."""
    kind = getattr(kind, "__value__", kind)
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is UnionType:
        return min((faults(value, choice, where) for choice in arguments), key=len)
    if origin is typing.Literal:
        return [] if value in arguments else [where]
    expected = dict if typing.is_typeddict(kind) else origin or kind
    if not isinstance(value, int | float if expected is float else expected):
        return [where]
    if typing.is_typeddict(kind):
        fields = typing.get_type_hints(kind)
        if odd := (kind.__required_keys__ - set(value)) | (set(value) - set(fields)):
            return [f"{where}.{key}" for key in odd]
        parts = [(value[key], fields[key], f"{where}.{key}") for key in value]
    else:
        items = value.values() if origin is dict else value if origin is list else ()
        parts = [(item, arguments[-1], f"{where}[]") for item in items]
    return [fault for part in parts for fault in faults(*part)]


def test_the_manifest_has_the_declared_types(study):
    assert {*study.manifest, "added_from", "inputs"} == set(schema.Manifest.__annotations__)
    assert faults(study.manifest, schema.Manifest, "") == []
    assert faults({"passages": {"window": "2"}}, schema.Manifest, "") == [".passages.window"]
