import polars as pl
import pytest

from claimscope.errors import ClaimscopeError
from claimscope.nlp.relations.patterns import by_seeds
from claimscope.nlp.relations.table import SCHEMA


def pairs(*lines):
    """Capitals are organisations, and small letters are places."""
    rows = []
    for line in lines:
        subject, relation, other, *stance = line.split("|")
        types = ["gpe" if name.islower() else "org" for name in (subject, other)]
        rows.append(
            {"subject": subject, "relation": relation, "object": other, "negated": " not " in line}
            | {"source_stance": next(iter(stance), None)}
            | dict(zip(("subject_type", "object_type"), types, strict=True))
        )
    return pl.DataFrame(rows, SCHEMA)


CORPUS = [
    *(f"{firm}|is based in|{town}" for firm, town in zip("ABCD", "mnop", strict=True)),
    *(f"{town}|is home to|{firm}" for firm, town in zip("CDE", "opq", strict=True)),
    *("A|sells in|m", "A|sells in|x", "B|sells in|y", "F|sells in|z"),
    "G|is not based in|r",
    "H|is based in|s|denies",
    "I|is based in|J",
]


def test_patterns_lead_to_new_pairs_and_those_to_new_patterns():
    found = by_seeds(pairs(*CORPUS), [("a", "M"), ("The B", "n")])
    likely = found.filter(pl.col("pair_confidence") > 0.5)
    assert set(likely.select("first", "second").rows()) == set(zip("ABCDE", "mnopq", strict=True))
    assert found.filter(first="E")["pattern"].to_list() == ["Y is home to X"]
    assert set(found.filter("seed")["first"]) == {"A", "B"}
    assert "I" not in found["first"]  # Its object has another type.


def test_a_negated_or_denied_pair_is_listed_but_is_no_evidence():
    found = by_seeds(pairs(*CORPUS), [("A", "m"), ("B", "n")])
    assert found.filter(pl.col("first").is_in(["G", "H"]))["pair_confidence"].to_list() == [0, 0]


def test_the_order_of_the_texts_changes_no_score():
    one, other = (by_seeds(pairs(*lines), [("A", "m")]) for lines in (CORPUS, CORPUS[::-1]))
    columns = ("first", "second", "relation", "pair_confidence")
    assert sorted(one.select(columns).rows()) == sorted(other.select(columns).rows())


@pytest.mark.parametrize("lines", [CORPUS, []])
def test_seeds_that_never_occur_are_explained(lines):
    with pytest.raises(ClaimscopeError, match="No statement joins a seed pair"):
        by_seeds(pairs(*lines), [("Q", "t")])
