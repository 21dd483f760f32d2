"""Broad claims, merged ones and other wordings, with a stance model whose verdicts are known."""

import random
import re

import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from tests.planted import SUBJECTS, WordEncoder, planted_posts

pytestmark = pytest.mark.usefixtures("word_stance")

COAL, BEES, BUSES, RIVER = SUBJECTS.values()
NATURE = "protect nature now"
SPECIAL = {"both": f"{BEES} and {RIVER}", "broad": NATURE, "denial": f"not {BEES}"}
TEXTS = pl.concat(
    [
        pl.DataFrame({"id": list(SPECIAL), "text": list(SPECIAL.values())}),
        planted_posts(4).drop("subject"),
    ]
).with_columns(group=pl.format("group {}", pl.int_range(pl.len()) % 2))
CODEBOOK = pl.DataFrame(
    {
        "claim_id": [1, 2, 3, 4, 5],
        "statement": [NATURE, BEES, RIVER, COAL, BUSES],
        "Parent ID": [None, 1, 1, None, None],
    }
)


def build(path, codebook=CODEBOOK):
    study = claimscope.discover(TEXTS, path, codebook=codebook, encoder=WordEncoder())
    return claimscope.trace(study, TEXTS, encoder=WordEncoder())


@pytest.fixture
def study(tmp_path, word_stance):
    return build(tmp_path / "study")


def making(study, claim_id, stance="agree"):
    """The same texts are both the posts and the news, so the two must agree."""
    posts, news = (
        table.filter(claim_id=claim_id, stance=stance)["id"].sort().to_list()
        for table in (study.post_matches, study.matches)
    )
    assert posts == news
    return posts


def saying(*statements):
    said = {name: set(text.split()) for name, text, _ in TEXTS.rows()}
    asked = [set(statement.split()) for statement in statements]
    return sorted(n for n, s in said.items() if "not" not in s and any(a <= s for a in asked))


def edit(study, change):
    with claimscope.edit_codebook(study) as codebook:
        change(codebook)
    return claimscope.trace(study, encoder=WordEncoder())


def save(study, **cells):
    """``cells`` are by column, then by claim."""
    table = pl.read_csv(study.file("claims.csv"), infer_schema=False)
    for column, typed in cells.items():
        typed = {str(claim_id): text for claim_id, text in typed.items()}
        new = pl.col("claim_id").replace_strict(typed, default=pl.col(column))
        table = table.with_columns(new.alias(column))
    table.write_csv(study.file("claims.csv"))
    return claimscope.trace(study, encoder=WordEncoder())


def test_a_text_makes_a_broad_claim_once_by_making_it_or_any_under_it(study):
    assert making(study, 1) == saying(NATURE, BEES, RIVER)
    assert making(study, 2) == saying(BEES)
    assert (making(study, 2, "disagree"), making(study, 1, "disagree")) == (["denial"], [])
    assert study.claims["size"].to_list() == [10, 5, 5, 4, 4]
    best = dict(study.assignments.select("id", "claim_id").rows())
    assert (best["broad"], best["bees0"]) == (1, 2)
    found = claimscope.search(study, NATURE, top=50, encoder=WordEncoder())
    assert sorted(found.filter(stance="agree")["id"]) == making(study, 1)


def test_estimates_count_each_text_once_and_rank_each_level_apart(study):
    uptake = study.estimates("uptake").sort("claim_id")
    assert uptake["articles"].to_list() == uptake["posts"].to_list() == [10, 5, 5, 4, 4]
    ranks = study.estimates("group_claims").filter(corpus="posts", group="group 0")
    by_level = ranks.group_by("parent_id").agg(pl.col("top_rank").sort())
    assert dict(by_level.rows()) == {None: [1, 2, 3], 1: [1, 2]}


def test_merging_under_new_words_loses_no_match(study):
    merged = edit(study, lambda book: book.merge(4, 5, statement="fund a fair transition"))
    assert making(merged, 4) == saying(COAL, BUSES)
    assert merged.claims.filter(claim_id=4)["wordings"].item() == COAL


@pytest.mark.parametrize(
    "cells",
    [
        {"statement": {4: "go green"}, "merge_into": {5: "4"}},
        {"statement": {4: "go green", 5: "go green"}},
        {"wordings": {4: f"go green | {BUSES}"}},
        {"wordings": {4: f"go green; {BUSES};"}},
        {"parent_id": {5: "4.0"}},
        {"parent_id": {5: COAL.upper()}},
    ],
)
def test_each_way_of_joining_claims_in_the_spreadsheet_loses_no_match(study, cells):
    assert making(save(study, **cells), 4) == saying(COAL, BUSES)


def test_a_label_is_matched_only_if_it_says_what_the_statement_does(study):
    reordered = " ".join(reversed(BUSES.split()))
    labelled = save(study, label={4: "bees hives", 5: reordered})
    assert making(labelled, 4) == saying(COAL)
    assert pl.read_parquet(labelled.file("matcher/news.parquet")).height == CODEBOOK.height + 1


def test_parents_can_change_places_but_form_no_circle(study):
    with pytest.raises(ClaimscopeError, match="under itself"):
        edit(study, lambda book: book.nest(1, under=2))
    swapped = save(study, parent_id={1: "2", 2: None})
    assert making(swapped, 2) == saying(NATURE, BEES, RIVER)
    with pytest.raises(ClaimscopeError, match="'77', which is not the claim_id of any row"):
        save(study, parent_id={4: "77"})


def test_a_codebook_with_ids_of_its_own_keeps_its_levels(tmp_path):
    own = CODEBOOK.with_columns(
        pl.format("N{}", name).alias(name) for name in CODEBOOK.columns[::2]
    )
    study = build(tmp_path, own.reverse())
    ids = dict(study.claims.select("statement", "claim_id").rows())
    assert making(study, ids[NATURE]) == saying(NATURE, BEES, RIVER)


def test_opposites_are_linked_both_ways_until_one_goes(study):
    linked = save(study, opposite_id={4: "5"})
    assert linked.claims["opposite_id"].to_list() == [None, None, None, 5, 4]
    assert edit(study, lambda book: book.drop(5)).claims["opposite_id"].count() == 0


def test_a_code_for_a_broad_claim_overrules_those_under_it(study):
    passage = TEXTS.filter(id="bees0")["text"].item()
    claimscope.teach(study, pl.DataFrame({"claim": NATURE, "passage": passage, "code": "neither"}))
    assert "bees0" not in making(study, 1) + making(study, 2)


def test_the_report_nests_claims_and_withholds_figures_that_nesting_has_outdated(study):
    run = CliRunner().invoke
    assert run(app, ["codebook", "nest", str(study.path), "5", "--under", "4"]).exit_code == 0
    claimscope.report(study)
    page = study.file("report.html").read_text("utf-8")
    assert "Changed or added since the news was traced: claim 4." in page
    order = list(map(int, re.findall(r'class="claim item" id="claim-(\d+)"', page)))
    assert order == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_leave_each_claim_with_the_texts_of_all_that_it_holds(study, seed):
    chance = random.Random(seed)
    holds = {claim_id: {statement} for claim_id, statement, _ in CODEBOOK.rows()}
    parents = {claim_id: parent for claim_id, _, parent in CODEBOOK.rows()}

    def above(claim):
        return [claim, *above(parents[claim])] if claim else []

    with claimscope.edit_codebook(study) as book:
        for action in chance.sample(["nest", "nest", "nest", "merge", "drop"], 5):
            one, other = chance.sample(sorted(holds), 2)
            if action == "nest" and one not in above(other):
                book.nest(one, under=other)
                parents[one] = other
            elif action != "nest":
                book.merge(other, one) if action == "merge" else book.drop(one)
                heir = other if action == "merge" else parents[one]
                if action == "merge":
                    holds[other] |= holds[one]
                    parents[other] = parents[one if one in above(other) else other]
                del holds[one], parents[one]
                parents.update({k: heir for k, parent in parents.items() if parent == one})
    traced = claimscope.trace(study, encoder=WordEncoder())
    for claim in holds:
        held = [words for each in holds if claim in above(each) for words in holds[each]]
        assert making(traced, claim) == saying(*held)


def test_links_go_by_a_tables_own_numbers_and_not_by_its_order(tmp_path):
    study = build(tmp_path, CODEBOOK.rename({"claim_id": "ID"}).reverse())
    ids = dict(study.claims.select("statement", "claim_id").rows())
    assert making(study, ids[NATURE]) == saying(NATURE, BEES, RIVER)


def test_a_link_never_guesses_which_claim_it_names(study):
    named = save(study, label={5: COAL}, parent_id={2: COAL})
    assert named.claims.filter(claim_id=2)["parent_id"].item() == 4
    with pytest.raises(ClaimscopeError, match="'Energy', which is not the claim_id"):
        save(study, label={4: "Energy", 5: "Energy"}, parent_id={3: "Energy"})


def test_a_restored_claim_goes_under_what_became_of_its_parent(study):
    def change(book):
        book.drop(2)
        book.merge(4, 1)
        book.restore(2)

    assert making(edit(study, change), 4) == saying(NATURE, BEES, RIVER, COAL)


def test_a_row_that_is_put_back_has_the_parent_that_it_shows(study):
    sheet = pl.read_csv(study.file("claims.csv"), infer_schema=False)
    edit(study, lambda book: book.drop(2))
    rest = pl.read_csv(study.file("claims.csv"), infer_schema=False)
    pl.concat([rest, sheet[1]]).sort("claim_id").write_csv(study.file("claims.csv"))
    assert save(study, parent_id={2: None}).claims["parent_id"].to_list()[1:3] == [None, 1]


def test_splitting_a_broad_claim_makes_no_twins_of_those_under_it(study):
    edit(study, lambda book: book.nest(5, under=4))
    split = edit(study, lambda book: book.split(4, 2))
    parts = split.claims.filter(pl.col("claim_id") > 5)["statement"]
    assert [COAL in part.lower() for part in parts] == [True, True], parts.to_list()
    with pytest.raises(ClaimscopeError, match=r"1 distinct post\(s\) of its own"):
        edit(study, lambda book: book.split(1, 2))


def test_labels_and_wordings_stay_text_in_a_spreadsheet(study):
    def change(book):
        book.label(4, "=1+1")
        book.wordings(4, "-coal; mines")

    edit(study, change)
    cells = pl.read_csv(study.file("claims.csv")).row(3, named=True)
    assert (cells["label"][0], cells["wordings"][0]) == ("'", "'")
    saved = save(study, keywords={5: "fares"}, label={5: "NA"}, parent_id={5: "NA", 2: "1.0"})
    assert saved.claims.select("label", "wordings").rows()[3:] == [
        ("=1+1", "-coal; mines"),
        (None, None),
    ]


def page_of(study, **options):
    return claimscope.report(study, **options).path.read_text("utf-8")


def test_labelling_a_claim_keeps_its_news_figures(study):
    with claimscope.edit_codebook(study) as book:
        book.label(2, "<i>Save</i> pollinators")
    page = page_of(study)
    assert "since the news was traced" not in page
    assert "&lt;i&gt;Save" in page and "<i>Save" not in page
    assert "once.\nRepeats" in page and "each broad claim" in page
    assert "or lay under it" in page and "nested 2" in page


def test_a_shared_report_has_only_labels_that_quote_no_text(study):
    def change(book):
        book.label(2, "Save pollinators")
        book.label(4, "free buses fares")
        book.wordings(4, BUSES)

    page = page_of(edit(study, change), source_text=False)
    assert "Save pollinators" in page and "free buses" not in page and BEES not in page


@pytest.mark.parametrize("teach", [False, True])
def test_coders_see_all_that_counts_for_a_claim(study, tmp_path, teach):
    edit(study, lambda book: book.merge(4, 5))
    (path,) = claimscope.sample(study, 30, tmp_path / "sheet.csv", teach=teach)
    sheet = pl.read_csv(path)
    assert dict(sheet.select("claim", "includes").rows()) == {
        NATURE: f"{BEES} | {RIVER}",
        BEES: None,
        RIVER: None,
        COAL: BUSES,
    }
    assert sheet.n_unique(["claim", "passage"]) == 30
    coded = sheet.with_columns(code=pl.lit("neither"))
    (claimscope.teach if teach else claimscope.validate)(study, coded)


def test_a_model_coder_sees_it_too(study):
    asked = []

    def coder(messages):
        asked.append(messages[-1]["content"])
        return "neither"

    claimscope.teach(study, model=coder, budget=12, claims=[1])
    assert len(set(asked)) == 12 and all(f"{BEES} | {RIVER}" in each for each in asked)


def test_teaching_draws_from_every_wording_of_a_claim(study, tmp_path):
    edit(study, lambda book: book.merge(4, 5))
    (path,) = claimscope.sample(study, 8, tmp_path / "sheet.csv", teach=True, claims=[4])
    passages = pl.read_csv(path)["passage"]
    assert passages.str.contains(COAL).any() and passages.str.contains(BUSES).any()


def test_a_code_does_not_teach_a_claim_that_only_shares_some_words(study):
    save(study, label={4: BUSES}, wordings={2: RIVER})
    passages = [TEXTS.filter(id=name)["text"].item() for name in ("coal0", "bees0")]
    claimscope.teach(
        study, pl.DataFrame({"claim": [COAL, BEES], "passage": passages, "code": "agree"})
    )
    assert (making(study, 5), making(study, 3)) == (saying(BUSES), saying(RIVER))


def test_codes_from_before_a_claim_grew_are_flagged(study, tmp_path):
    (path,) = claimscope.sample(study, 30, tmp_path / "sheet.csv")
    notes = claimscope.validate(study, pl.read_csv(path).with_columns(code=pl.lit("agree")))[
        "notes"
    ]
    assert "were not shown" not in " ".join(notes)
    assert "Coders of claim 4 were not shown" in page_of(
        edit(study, lambda book: book.nest(5, under=4))
    )


def test_the_intrusion_test_takes_broad_claims_too(study, tmp_path):
    claimscope.intrusion_test(study, 20, tmp_path / "odd.csv")
    items = pl.read_parquet(next(study.path.glob("coding/intrusion*.parquet")))
    assert set(items["claim_id"]) == {1, 2, 3, 4, 5}
    record = claimscope.validate(study, items.select("item", code="answer"))["intrusion"]
    assert record["stale"] == 0 and record["by_claim"][0]["claim_id"] == 1
    edit(study, lambda book: book.nest(4, 5, under=1))
    assert claimscope.validate(study)["intrusion"]["stale"] == record["by_claim"][0]["items"]


def test_a_broad_claim_is_credited_to_who_makes_the_narrow_one(study):
    text = f'It rained all day. "We know {BEES}," said Ann Lee.'
    traced = claimscope.trace(study, [text], replace=True, window=2, speakers=True)
    said = traced.matches.filter(stance="agree").select("claim_id", "speaker")
    assert dict(said.rows()) == {1: "Ann Lee", 2: "Ann Lee"}


@pytest.mark.external
def test_a_claim_is_set_in_only_under_a_parent_that_is_shown(study, browser):
    page = browser.new_page()
    page.goto(claimscope.report(study).path.as_uri())

    def is_set_in():
        box, first = (page.locator(f"#claim-{n} .statement").bounding_box() for n in (2, 4))
        return box["x"] > first["x"]

    assert is_set_in()
    page.get_by_label("Search").fill("#2, #4")
    assert not is_set_in()
    page.get_by_label("Search").fill("")
    page.get_by_label("Grouped").uncheck()
    assert not is_set_in()
