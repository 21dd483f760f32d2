"""A study matches and describes again only what has changed, with the result of doing it all."""

import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import claimscope
from claimscope.matching.applying_edits import place_posts_again
from claimscope.matching.assigning import Assigner
from claimscope.matching.matcher import Matcher
from claimscope.study.folder import updating
from tests.teaching.world import COAL, texts, true_code

NEWS = texts(30, 1)


@pytest.fixture
def seen(monkeypatch):
    """The statements that were matched in the news, and how many passages were scored for tone."""
    seen, match = {"claims": set(), "scored": 0}, Matcher.match

    def watched(matcher, *batch):
        found = match(matcher, *batch)
        seen["claims"] |= {matcher.statements[claim] for claim in found["claim"]}
        return found

    def lengths(matches):
        seen["scored"] += matches.height
        return matches.select(sentiment=pl.col("passage").str.len_chars().cast(pl.Float32))

    monkeypatch.setattr(Matcher, "match", watched)
    monkeypatch.setattr("claimscope.enrichment.enrich._sentiment", lengths)
    return seen


def teach(study):
    passages = NEWS.group_by("kind", maintain_order=True).head(8)["text"]
    codes = [true_code(COAL, text) for text in passages]
    claimscope.teach(study, pl.DataFrame({"claim": COAL, "passage": passages, "code": codes}))


def assert_as_if_traced_afresh(study):
    fresh = shutil.copytree(study.path, study.path.with_name("fresh"), dirs_exist_ok=True)
    assert_frame_equal(study.matches, claimscope.trace(fresh, NEWS).matches)
    with updating(fresh) as draft:
        del draft.manifest["discover"]["digests"]
        place_posts_again(draft)
    for name in ("assignments.parquet", "post_matches.parquet"):
        assert_frame_equal(study.scan(name).collect(), pl.read_parquet(fresh / name))
    assert_frame_equal(study.claims, claimscope.Study(fresh).claims)


def test_a_round_matches_only_its_claims_and_describes_only_new_matches(study, seen):
    before = claimscope.enrich(study, sentiment=True).matches
    seen["scored"] = 0
    teach(study)
    new = study.matches.join(before, on=["row", "start", "claim_id", "stance"], how="anti")
    assert seen == {"claims": {COAL}, "scored": new.height}
    assert 0 < new.height < study.matches.height
    assert_as_if_traced_afresh(study)


def test_a_round_places_again_only_the_posts_that_its_claim_holds_or_held(study, monkeypatch):
    def held():
        return set(study.scan("post_matches.parquet").filter(claim_id=1).collect()["row"])

    placed, judge, before = [], Assigner._judge, held()
    monkeypatch.setattr(
        Assigner, "_judge", lambda *given: placed.extend(given[1].rows) or judge(*given)
    )
    teach(study)
    assert held() != before
    assert 0 < len(placed) <= len(before | held()) < study.assignments.height


def test_tracing_again_mends_matches_that_were_filtered_or_damaged(study):
    whole, file = study.matches, study.file("matches.parquet")
    whole.head(3).write_parquet(file)
    assert_frame_equal(claimscope.trace(study).matches, whole)
    file.write_bytes(b"PAR1" + bytes(400) + file.read_bytes()[404:])
    assert_frame_equal(claimscope.trace(study).matches, whole)


def test_edits_teaching_and_undoing_each_give_what_a_whole_trace_does(study, seen):
    claimscope.enrich(study, sentiment=True)
    edits = [
        lambda codebook: codebook.add("buses fares"),
        lambda codebook: codebook.nest(1, under=3),
        lambda codebook: codebook.reword(2, "save hives"),
        lambda codebook: codebook.merge(2, 3),
    ]
    for number, edit in enumerate(edits):
        with claimscope.edit_codebook(study) as codebook:
            edit(codebook)
        claimscope.trace(study)
        assert_as_if_traced_afresh(study)
        claimscope.teach(study, undo=True) if number % 2 else teach(study)
        assert_as_if_traced_afresh(study)


def test_the_size_of_a_batch_changes_neither_the_sheet_nor_the_matches(study, monkeypatch):
    monkeypatch.setattr("claimscope.teaching.choosing._POOL", 12)
    found = []
    for size in (10_000, 7):
        monkeypatch.setattr("claimscope.matching.passages._MOST_PASSAGES", size)
        copy = shutil.copytree(study.path, study.path.with_name(f"by-{size}"))
        teach(copy)
        (sheet,) = claimscope.sample(copy, 10, copy.with_suffix(".csv"), teach=True)
        found.append((pl.read_csv(sheet), claimscope.Study(copy).matches))
    assert found[0][0].height == 10
    for whole, in_parts in zip(*found, strict=True):
        assert_frame_equal(whole, in_parts)
