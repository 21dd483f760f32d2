"""Planted effects and validation reach the page, on an invented study of 60 claims."""

from dataclasses import replace

import pytest

import claimscope
from benchmarks.simulated_study import PLANTED, build_study, code_study
from claimscope.reporting import contents, quotes
from tests.reporting.reading import claim, source, text

pytestmark = pytest.mark.external  # Slow to build, and partly read in Chromium.


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The study, its truth, and what its report said of two claims before any coding."""
    folder = tmp_path_factory.mktemp("simulated") / "study"
    plan = replace(PLANTED, claims=60, posts=80_000, articles=30_000, accounts=10, outlets=3)
    truth, page = build_study(folder, plan), claimscope.report(folder)
    return folder, truth, claim(page, 5) + claim(page, 6)


@pytest.fixture(scope="module")
def coded(built):
    folder, truth, _ = built
    validation = code_study(folder, truth, n=200)
    return claimscope.report(folder), validation


def test_validation_is_reported_with_who_coded_it(coded):
    page, validation = coded
    words, precision = text(source(page)), validation["matches"]["precision"]
    assert "{estimate:.2f} {low:.2f} to {high:.2f}".format(**precision) in words
    assert f"(model-labelled), {precision['estimate']:.0%} of the passages" in words
    assert "Krippendorff’s alpha" in words and "no validation results" not in words
    assert "Corrected" in claim(page, 1)


def test_planted_uptake_and_lags_are_shown(built, coded):
    page, _ = coded
    assert "#6 · taken up" in built[2] and "#5 · passed over" in built[2]
    # Uptake then takes the corrected shares, and three codes a claim leave those wide open.
    assert "taken up" not in claim(page, 6)
    figure = source(page.path.parent / "figures" / "lead-and-lag.svg")
    assert "posts lead" in text(figure.split('href="#claim-1"')[1].split("<a ")[0])


def test_past_its_limits_the_page_thins_and_says_so(coded, tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "_DETAILED_CLAIMS", 10)
    monkeypatch.setattr(contents, "_TREND_PERIODS", 80)
    monkeypatch.setattr(quotes, "_BYTES", 0)
    page = claimscope.report(coded[0].path.parent, tmp_path / "small.html", figures="none")
    assert source(page).count('class="claim item"') == 60
    assert source(page).count("for the leading claims only") == 50
    assert claim(page, 1).count("<blockquote") == 3
    assert "Share of posts, by 3 months" in claim(page, 1)


def test_paging_through_a_long_list(browser, coded):
    page = browser.new_page()
    page.goto(coded[0].path.as_uri())
    shown = page.locator(".claim:visible")
    assert shown.count() == 30
    page.locator("#claims").get_by_role("button", name="Show more").click()
    assert shown.count() == 60
    page.locator(".claim:has(noscript) summary").first.click()
    assert "says post" in page.locator(".claim[open] blockquote").first.inner_text()
    page.get_by_label("Search").fill("#6")
    assert shown.count() == 1
    page.get_by_role("button", name="Show all").click()
    assert shown.count() == 3
    page.get_by_label("Compare groups").fill("account 9, account 10")
    assert page.locator(".card:visible", has_text="account").count() == 2


def test_without_scripts_every_claim_is_listed_with_its_evidence(browser, coded):
    page = browser.new_page(java_script_enabled=False)
    page.goto(coded[0].path.as_uri())
    assert page.locator(".claim:visible").count() == page.locator(".claim svg").count() == 60
