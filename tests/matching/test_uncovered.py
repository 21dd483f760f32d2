"""The groups of posts that no claim covers, in the study, the summary and the report."""

import html
import re

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.encoders import linkage
from claimscope.matching import chatter, uncovered
from tests.planted import SUBJECTS, WordEncoder, planted_posts

pytestmark = pytest.mark.usefixtures("word_stance")

COAL, BEES, BUSES, RIVER = SUBJECTS.values()
POSTS = planted_posts()["text"].to_list()


def code(path, texts=POSTS, codebook=(COAL, BEES, BUSES), **options):
    posts = pl.DataFrame({"text": texts})
    return claimscope.discover(posts, path, codebook=codebook, encoder=WordEncoder(), **options)


def section(study, **options):
    page = claimscope.report(study, figures="none", **options).path.read_text("utf-8")
    found = re.search(r'(?s)<section id="uncovered".*?</section>', page)
    return found and found[0]


def test_the_one_subject_left_over_is_one_group(tmp_path):
    (group,) = code(tmp_path / "study", [*POSTS, "🌍", "a lone remark"]).uncovered.to_dicts()
    assert (group["kind"], group["posts"], group["share"]) == (
        "possible claim",
        12,
        round(12 / 49, 6),
    )
    assert set(group["keywords"].split(", ")[:4]) == set(RIVER.split())
    assert all(group[f"example_{n}"].startswith(RIVER) for n in (1, 2, 3))


def test_edits_keep_it_current(tmp_path):
    study = code(tmp_path / "study")
    with claimscope.edit_codebook(study) as codebook:
        codebook.add(RIVER)
    assert study.uncovered.is_empty() and section(study) is None
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(1)
    assert study.uncovered.select("kind", "posts").rows() == [("dropped claim", 12)]
    with claimscope.edit_codebook(study) as codebook:
        codebook.drop(2, 3, 4)
    assert study.uncovered["posts"].sum() == 48
    assert study.uncovered["nearest_claim_id"].count() == 0 and section(study)


def test_chatter_comes_after_claims_and_denials(tmp_path, monkeypatch):
    def score(texts, vectors, weights):
        return np.array(["thanks" not in text for text in texts], float), np.ones(len(texts), int)

    monkeypatch.setattr(chatter, "score", score)
    thanks = [f"thanks dear lovely volunteers t{n}" for n in range(30)]
    denials = [f"not {BEES} d{n}" for n in range(5)]
    groups = code(tmp_path / "study", POSTS + thanks + denials).uncovered
    assert groups.select("kind", "posts").rows() == [
        ("possible claim", 12),
        ("denial", 5),
        ("chatter: thanks or greetings", 30),
    ]
    assert groups.select("nearest_claim_id", "nearest_claim").row(1) == (2, BEES)


def test_a_draw_scales_to_the_corpus_in_any_order(tmp_path, monkeypatch):
    monkeypatch.setattr(uncovered, "_MOST_DRAWN", 300)
    texts = [BUSES] * 1500 + [f"{each} r{n}" for each in (RIVER, BEES) for n in range(500)]
    study = code(tmp_path / "study", texts, [COAL])
    assert study.uncovered["posts"].to_list() == pytest.approx([1500, 500, 500], abs=120)
    assert study.uncovered["example_1"][0] == BUSES
    assert code(tmp_path / "reversed", texts[::-1], [COAL]).uncovered.equals(study.uncovered)


def test_near_copies_are_joined_at_once(tmp_path, monkeypatch):
    rounds, nearest_other = [], linkage._nearest_other
    monkeypatch.setattr(linkage, "_nearest_other", lambda *a: rounds.append(1) or nearest_other(*a))
    petition = "i signed to save our old library from closure and so can you number"
    study = code(tmp_path / "study", [*POSTS[:12], *(f"{petition} {n}" for n in range(300))])
    assert study.uncovered["posts"][0] > 290 and len(rounds) < 20


def test_a_formula_or_markup_stays_text(tmp_path):
    text = f"=1+1 <img src=x> {RIVER}"
    study = code(tmp_path / "study", [*POSTS[:36], *[text] * 3])
    assert pl.read_csv(study.path / "uncovered.csv")["example_1"].item() == f"'{text}"
    assert study.uncovered["example_1"].item() == text
    assert html.escape(text) in section(study)


def test_a_report_to_share_quotes_no_post_by_example_claim_or_keywords(tmp_path):
    slogan = "ants build cities"  # Its keywords, even in alphabetical order, are the whole post.
    study = code(tmp_path / "study", [*POSTS, *[slogan] * 3])
    assert all(
        text in section(study) for text in (RIVER, slogan, *study.uncovered["nearest_claim"])
    )
    shared = section(study, source_text=False)
    assert "pollutes, river, sewage, water" in shared and "about 12 posts" in shared
    assert not any(text in shared for text in (*SUBJECTS.values(), "ants", "blockquote"))


def test_a_table_saved_in_another_form_does_not_stop_the_report(tmp_path):
    study = code(tmp_path / "study")
    study.uncovered.write_csv(study.path / "uncovered.csv", separator=";")
    with pytest.raises(ClaimscopeError, match="has been changed"):
        _ = study.uncovered
    assert section(study) is None


def test_discover_prints_the_groups(tmp_path, monkeypatch):
    study = code(tmp_path / "study")
    monkeypatch.setattr(claimscope, "discover", lambda *_, **__: study)
    printed = CliRunner().invoke(app, ["discover", "posts.csv", "-o", str(study.path)]).output
    assert re.search(r"uncovered\.csv:\n +12  .*sewage.* \(possible claim\)", printed)
