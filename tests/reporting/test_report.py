"""The page says what the study's own tables say, in every state that a study can be in."""

import html
import re
import struct
from xml.etree import ElementTree

import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from tests.reporting.reading import MARKUP, about, claim, numbers, sections, source, text


def test_counts_are_those_of_the_matches(original):
    page, repeated = original.file("report.html"), 0
    for claim_id in original.claims["claim_id"]:
        matches = original.matches.filter(claim_id=claim_id)
        expected = {s: matches.filter(stance=s)["row"].n_unique() for s in ("agree", "disagree")}
        expected["posts"] = original.post_matches.filter(claim_id=claim_id, stance="agree").height
        assert numbers(page, claim_id) == expected
        repeated += expected["agree"] > 0
    assert f"<h1>The news repeats {repeated} of the 4 claims found in the posts" in source(page)
    assert "There are no validation results yet" in source(page)


def test_quotes_are_the_matched_passages_in_their_context(original, news):
    sewage = about(original, "sewage")
    shown = claim(original.file("report.html"), sewage)
    quotes = re.findall(r'class="(\w+)" dir="auto">([^<]*)<mark>(.*?)</mark>(.*?)<cite>', shown)
    assert [quote[0] for quote in quotes].count("agree") == 3
    for stance, *parts in quotes:
        before, passage, after = map(html.unescape, parts)
        assert passage in original.matches.filter(claim_id=sewage, stance=stance)["passage"]
        assert news["text"].str.contains((before + passage + after).strip("…"), literal=True).any()


def test_a_syndicated_story_is_quoted_once(study):
    bees = about(study, "bees")
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(bees, "Pesticides are killing bees")
    claimscope.trace(study)
    shown = claim(claimscope.report(study), bees)
    assert shown.count("Study links crop sprays") == 1


def test_markup_stays_text_in_the_page_the_figures_and_the_notebook(original):
    for markup in (source(original.file("report.html")), original._repr_html_()):
        assert "<img" not in markup and "<b>bold" not in markup
    assert MARKUP in text(source(original.file("report.html")))
    figures = list(original.file("figures").iterdir())
    assert len(figures) > 5
    for figure in figures:
        tags = {element.tag.partition("}")[2] for element in ElementTree.parse(figure).iter()}
        assert tags <= {"svg", "g", "a", "title", "text", "rect", "path", "circle"}


def test_every_input_row_is_accounted_for(original, posts, news):
    data = source(original.file("report.html")).partition('<section id="data">')[2]
    for body, table in zip(
        re.findall("<tbody>(.*?)</tbody>", data, re.S), (posts, news), strict=False
    ):
        assert sum(map(int, re.findall(r'</th><td class="number">(\d+)<', body))) == table.height


def test_methods_give_the_settings_that_were_used(study):
    claimscope.trace(study, threshold=0.63, window=1, stance=False)
    page = claimscope.report(study)
    words = text(source(page))
    assert "windows of 1 sentence." in words and "similarity reached 0.63" in words
    assert "all-MiniLM-L6-v2" in words and "Stance was not judged" in words
    assert "repeat" not in page.headline
    assert set(numbers(page, about(study, "sewage"))) == {"posts", "agree"}


def test_posts_alone_without_dates_or_groups(tmp_path, posts):
    study = claimscope.discover(posts.select("text"), tmp_path, method="kmeans", claims=4)
    page = claimscope.report(study)
    assert page.headline == "The posts make 4 claims"
    assert sections(page) == ["answer", "claims", "map", "validation", "data", "methods"]
    assert "Nothing has been traced through the news" in source(page)


def test_a_written_codebook_with_no_matches(tmp_path, news):
    study = claimscope.trace(tmp_path, news.head(3), codebook=["Jupiter has many moons"])
    page = claimscope.report(study)
    assert page.headline == "The news does not repeat the one claim in the codebook"
    assert numbers(page, 1) == {"agree": 0, "disagree": 0}
    assert "written by the researchers" in source(page)


def test_an_unapplied_edit_is_announced_and_not_shown(study):
    sheet, statement = study / "claims.csv", claimscope.Study(study).claims["statement"]
    old = next(s for s in statement if "sewage" in s)
    sheet.write_text(sheet.read_text("utf-8").replace(old, "The river is clean"), "utf-8")
    words = text(source(claimscope.report(study)))
    assert "claims.csv has been saved since" in words
    assert old in words and "The river is clean" not in words


def test_a_reworded_claim_never_shows_the_old_wordings_news(study):
    sewage, bees = about(study, "sewage"), about(study, "bees")
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(sewage, "The river is clean")
        codebook.drop(bees)
    page = claimscope.report(study)
    words = text(source(page))
    assert numbers(page, sewage)["agree"] == -1 and "<mark>" not in claim(page, sewage)
    assert f"Changed or added since the news was traced: claim {sewage}." in words
    assert f"dropped since the news was traced: claim {bees}." in words
    assert "claims traced" in page.headline and "at least one" not in words
    claimscope.trace(study)
    assert "since the news was traced" not in source(claimscope.report(study))


def test_figures_in_three_formats_replace_the_last_ones_only(study):
    (study / "figures" / "mine.svg").write_text("kept")
    before = {file.name for file in (study / "figures").iterdir()}
    run = CliRunner().invoke(
        app, ["report", str(study), "--figures", "PDF, png", "--figure-claims", "1"]
    )
    assert run.exit_code == 0 and "report.html" in run.output
    assert before & {file.name for file in (study / "figures").iterdir()} == {"mine.svg"}
    assert (study / "figures" / "trend-claim-1.pdf").read_bytes().startswith(b"%PDF")
    assert struct.unpack(">I", (study / "figures" / "map.png").read_bytes()[16:20]) == (2250,)


def test_the_same_study_gives_the_same_page(study):
    before = source(claimscope.report(study, title="Rivers & bees"))
    assert "<title>Rivers &amp; bees</title>" in before
    assert source(claimscope.report(study)) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"figures": "jpeg"}, "Choose from svg"),
        ({"figure_claims": [99]}, "no claim 99"),
        ({"output": "report.pdf"}, "HTML page"),
        ({"figure": "svg"}, "Did you mean 'figures'"),
    ],
)
def test_a_bad_option_is_named_and_the_page_is_kept(study, options, cause):
    before = source(study / "report.html")
    with pytest.raises(ClaimscopeError, match=cause):
        claimscope.report(study, **options)
    assert source(study / "report.html") == before


def test_intrusion_results_and_stale_codes(study, tmp_path):
    def fill(sheets, **answer):
        for sheet in sheets:
            write_table(read_table(sheet, typed=False).with_columns(**answer), sheet)
        claimscope.validate(study, sheets, coder_kind="model")
        return text(source(claimscope.report(study)))

    words = fill(claimscope.intrusion_test(study, 8, tmp_path / "posts.csv"), code=pl.lit("1"))
    assert "Intruders found" in words and "The matches have not been validated yet" in words
    words = fill(claimscope.sample(study, 20, tmp_path / "pairs.csv"), code=pl.lit("agree"))
    assert "Precision" in words and "The matcher finds" in words and "stale" not in words
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(about(study, "sewage"), "Sewage pollutes the river")
    claimscope.trace(study)
    assert "Left out as stale, because the claim" in source(claimscope.report(study))


def test_a_stray_early_post_does_not_squash_the_trends(tmp_path, posts):
    stray = posts.head(1).with_columns(date=pl.lit("2019-01-01"))
    dated = pl.concat([stray, posts, posts]).drop("id")
    study = claimscope.discover(dated, tmp_path, method="kmeans", claims=4)
    chart = text(claim(claimscope.report(study, period="month"), 1))
    assert "% of them fall outside this span" in chart
    assert "2020" not in chart and "Jul" in chart
