import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app

FIRMS = [
    "Microsoft is based in Seattle.",
    "Toyota is based in Japan.",
    "Siemens is based in Munich.",
    "Barack Obama visited Paris.",
]


def test_the_command_keeps_sources_apart_from_facts(tmp_path):
    texts = [f"Officials {verb} that the river was safe." for verb in ("once believed", "denied")]
    posts = pl.DataFrame({"id": ["1234567890123456789", "b", "c"], "text": [*texts, ""]})
    posts.write_csv(tmp_path / "in.csv")
    command = ["relations", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.parquet")]
    assert CliRunner().invoke(app, command).exit_code == 0
    found = pl.read_parquet(tmp_path / "out.parquet")
    assert " ".join(found.columns[:9]) == (
        "id subject relation object confidence source source_verb negated condition"
    )
    river = found.filter(subject="the river", relation="was", object="safe")
    assert river.select("id", "source", "source_verb", "source_stance").rows() == [
        ("1234567890123456789", "Officials", "believed", "affirms"),
        ("b", "Officials", "denied", "denies"),
    ]


def test_entity_pairs_can_be_limited_by_type():
    found = claimscope.extract_relations(FIRMS, subject_type="per", object_type="gpe,loc")
    assert found.select("subject", "relation", "object").rows() == [
        ("Barack Obama", "visited", "Paris")
    ]


def test_seeds_from_a_spreadsheet_find_more_pairs(tmp_path):
    (tmp_path / "seeds.csv").write_text("Subject;Object\r\nmicrosoft;Seattle\r\n;\r\n", "utf-16")
    found = claimscope.extract_relations(FIRMS, seeds=tmp_path / "seeds.csv")
    assert found.filter(~pl.col("seed"))["first"].to_list() == ["Toyota", "Siemens"]


def test_empty_and_endless_texts_give_a_table():
    assert claimscope.extract_relations(["", "🌊", "https://example.org"]).is_empty()
    found = claimscope.extract_relations(["the river floods the town and " * 330 + "we left"])
    assert 0 < found.height < 2000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject_type": "person"}, "no entity type 'person'"),
        ({"min_confidence": 30}, "from 0 to 1"),
        ({"seeds": ["Microsoft", "Seattle"]}, "list of pairs"),
        ({"seeds": pl.DataFrame({"firm": ["a"], "town": ["b"]})}, "subject"),
    ],
)
def test_a_mistake_is_explained(options, message):
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.extract_relations(FIRMS, **options)
