import sys

import polars as pl
import pytest

import claimscope
from benchmarks.simulated_study import build_study, ranking_by, true_codes
from benchmarks.simulated_world import Plan
from claimscope import ClaimscopeError
from claimscope.codebook.taught import SCHEMA, add_codes
from claimscope.corpus.tables import read_table
from claimscope.nlp.tuning.examples import read_examples
from claimscope.nlp.tuning.options import ExampleOptions
from claimscope.nlp.tuning.split import hold_out
from claimscope.study.folder import updating
from claimscope.toolkit.finetune import _read
from tests.nlp.tuning.invented import pairs, triplets

ROWS = [("Café bills rise", "Coffee costs more", "4.5"), ("Same text", "Same text", "5")]
ROWS += [("Buses are late", "Bees are dying", "0"), ("Trams return", "Trams are back", "3")]


def read(source, **options):
    return read_examples(source, ExampleOptions(**options))


def labelled(labels, names=("text1", "text2", "label")):
    rows = [(f"left {n}", f"right {n}", label) for n, label in enumerate(labels)]
    return pl.DataFrame(rows, list(names), orient="row")


@pytest.mark.parametrize(
    ("top", "separator", "encoding", "start"),
    [
        ("Sentence 1;SENTENCE_2;Score\n", ";", "cp1252", 0),
        ("My ratings\n\ntext_a\ttext_b\trating\n", "\t", "utf-16", 0),
        ("", ",", "utf-8-sig", 0),
        ("", ",", "utf-8", 1),
    ],
)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, top, separator, encoding, start):
    rows = [separator.join(row) for row in ROWS[start:] + ROWS[:start]]
    body = "\r\n".join(row.replace(".", ",") if separator == ";" else row for row in rows)
    (tmp_path / "pairs.csv").write_text(top + body, encoding)
    found = read(tmp_path / "pairs.csv").table.drop("groups").rows()
    assert found == sorted((a, b, float(score) / 5) for a, b, score in ROWS)


@pytest.mark.parametrize(
    ("labels", "options", "kind", "targets"),
    [
        ([1, 2, 5], {}, "scored pairs", [0, 0.25, 1]),
        ([1, 2, 5], {"scale": "0-10"}, "scored pairs", [0.1, 0.2, 0.5]),
        ([1, 2, 5], {"scale": "5-1"}, "scored pairs", [1, 0.75, 0]),
        ([-0.5, 0.2, 0.7], {}, "scored pairs", [-0.5, 0.2, 0.7]),
        (["1", "0", "NA", "1.0"], {}, "labelled pairs", [1, 0, 1]),
        ([True, False], {}, "labelled pairs", [1, 0]),
        (["Entailment", "neutral", "contradiction", "-"], {}, "labelled pairs", [1, 0, 0]),
        (["agree", " D", "neither", "skip", None], {}, "labelled pairs", [1, 1, 0]),
        (["agree", "disagree", "neither"], {"denials": "far"}, "labelled pairs", [1, 0, 0]),
    ],
)
def test_labels_become_targets(labels, options, kind, targets):
    examples = read(labelled(labels), **options)
    assert (examples.kind, examples.table["label"].to_list()) == (kind, targets)
    assert sum(examples.account["set_aside"].values()) == len(labels) - len(targets)


def test_pairs_without_labels_or_with_only_matches_are_matching_pairs():
    numbered = labelled([7, 8], ("question1", "question2", "pair_id"))
    assert read(numbered).kind == read(labelled(["duplicate", "yes"])).kind == "matching pairs"
    assert read(labelled([1, 0]), label="none").kind == "matching pairs"
    assert read(labelled("xy", "abc"), columns="a, b, c").kind == "triplets"


def test_repeated_pairs_take_the_majority_and_ties_and_empty_texts_are_counted():
    sheets = [labelled("aan"), labelled("ann"), labelled(["n", None, "a"])]
    link = pl.DataFrame({"text1": "https://example.org/a", "text2": "right", "label": "a"})
    examples = read([*sheets, link])
    assert examples.table.select("first", "label").rows() == [("left 0", 1), ("left 2", 0)]
    assert examples.account["set_aside"] == {
        "an empty text": 1,
        "no label": 1,
        "its labels are tied": 1,
    }


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (labelled([0, 1, 2]), {}, "classes or scores"),
        (labelled([0, 1], ("premise", "hypothesis", "label")), {}, "number their classes"),
        (labelled([1, 3, 4, 5, 99]), {}, "99 is unlike"),
        (labelled([-1, 1, 3, 4, 5]), {}, "-1 is unlike"),
        (labelled([1, 3, 9]), {"scale": "1-5"}, "9 is outside"),
        (labelled(["3", "yes"]), {}, "mix scores"),
        (labelled(["agree", "agre"]), {}, "'agre' is unknown"),
        (labelled(["agree", "disagree"]), {}, "denials='far'"),
        (labelled([0, 0]), {}, "No pair is labelled as a match"),
        (labelled([4, 4]), {}, "Every pair has the score 4"),
        (labelled(["", "?"]), {}, "No row has a score"),
        (labelled([1, 0], ("text1", "text2", "same")), {}, "labels in 'same'"),
        (labelled([1, 0], ("left", "right", "label")), {}, "`columns`"),
        ([labelled([1]), labelled([0], ("claim", "text", "label"))], {}, "the same columns"),
        (pairs(4, 1, 0), {}, "too few"),
        (triplets(30), {"dev": pairs(9, 1, 0)}, "`dev` has labelled pairs"),
        (triplets(30), {"dev": triplets(30)}, "share a text"),
        (triplets(30), {"masked_words": ["One text only."]}, "at least 10"),
        (triplets(30), {"encoder": "tfidf"}, "Only a transformer"),
        (triplets(30), {"epoch": 2}, "Did you mean 'epochs'"),
        (triplets(30), {"epochs": float("nan")}, "`epochs` is above 0"),
        (triplets(30), {"scale": "five"}, "two scores"),
        (triplets(30), {}, r"pip install .*\[torch\]"),
    ],
)
def test_mistakes_are_named_before_any_training(table, options, message, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.finetune(table, tmp_path / "model", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_use_is_never_harmed(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    for taken in (folder, folder / "notes.txt"):
        with pytest.raises(ClaimscopeError, match="exists"):
            claimscope.finetune(triplets(30), taken)
    assert [file.read_text() for file in folder.iterdir()] == ["mine"]


def test_a_study_gives_its_teaching_codes_or_else_its_validation_codes_by_article(tmp_path):
    study = tmp_path / "study"
    plan = Plan(claims=4, posts=100, articles=200, days=20, accounts=2, outlets=2)
    truth = build_study(study, plan, event=None)
    with ranking_by(truth):
        (sheet,) = claimscope.sample(study, 80, tmp_path / "sheet.csv")
    with pytest.raises(ClaimscopeError, match="no coded passages"):
        claimscope.finetune(study, tmp_path / "model")
    coded = true_codes(read_table(sheet, typed=False), truth)
    claimscope.validate(study, coded, coder_kind="model")

    examples = _read(study, ExampleOptions())
    coded = coded.filter(pl.col("passage").str.count_matches("part") == 1)  # No whole article.
    assert examples.table.drop("groups").equals(read(coded).table.drop("groups"))
    assert examples.table["label"].sum() == (coded["code"] != "neither").sum()
    assert examples.account["coder_kinds"] == ["model"]
    train, held, _ = hold_out(examples.table, 0.2, 0)
    assert set(held["groups"].explode()).isdisjoint(train["groups"].explode())

    taught = pl.DataFrame({"claim": "Dust harms", "passage": ["Grit hurts", "Tea at four"]})
    taught = taught.with_columns(code=pl.Series(["agree", "neither"]), kind=pl.lit("human"))
    with updating(study) as draft:
        add_codes(draft, pl.concat([pl.DataFrame(schema=SCHEMA), taught], how="diagonal"), 1)
    trained = _read(study, ExampleOptions())
    assert trained.table.select("second", "label").rows() == [("Grit hurts", 1), ("Tea at four", 0)]
    assert (trained.account["codes"], trained.account["coder_kinds"]) == ("teaching", ["human"])
    assert _read(study, ExampleOptions(), to_score=True).table.equals(examples.table)
