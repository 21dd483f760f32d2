"""The page in headless Chromium: offline, by keyboard, on a phone and inside a notebook."""

import pytest

import claimscope
from claimscope.reporting import contents
from tests.reporting.reading import MARKUP, about

pytestmark = pytest.mark.external


@pytest.fixture
def page(browser, original):
    """Fails the test on any request, script error or breach of the page's own policy."""
    page, problems = browser.new_page(), []
    address = original.file("report.html").as_uri()
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.goto(address)
    yield page
    page.close()
    assert problems == []


def listed(page, column):
    cells = page.locator(f".claim:visible summary .{column}").all()
    return [int(cell.get_attribute("data-value")) for cell in cells]


def test_markup_in_posts_is_shown_and_never_run(page):
    for summary in page.locator(".claim summary").all():
        summary.click()
    assert MARKUP in page.locator("#claims").inner_text()
    assert page.locator("img").count() == 0 and page.evaluate("window.hit") is None


def test_markup_stays_text_in_evidence_that_is_unpacked_on_opening(browser, study, monkeypatch):
    monkeypatch.setattr(contents, "_UNPACKED_CLAIMS", 0)
    page, bees = browser.new_page(), about(study, "bees")
    page.goto(f"{claimscope.report(study).path.as_uri()}#claim-{bees}")
    assert MARKUP in page.locator(".claim[open] blockquote").first.inner_text()
    assert page.locator("img").count() == 0


def test_the_policy_stops_any_other_script(browser, original):
    page = browser.new_page()
    page.goto(original.file("report.html").as_uri())
    page.evaluate("""() => {
        const script = document.createElement("script");
        script.text = "window.hit = 1";
        document.body.append(script);
    }""")
    assert page.evaluate("window.hit") is None


def test_search_sort_and_open_by_keyboard(page, original):
    sewage = about(original, "sewage")
    page.get_by_label("Grouped").press("Space")
    page.get_by_label("Sort by").select_option("posts")
    assert listed(page, "posts") == sorted(listed(page, "posts"), reverse=True)
    page.get_by_label("Sort by").select_option("-agree")
    assert listed(page, "agree") == sorted(listed(page, "agree"))
    page.get_by_label("Search").fill("zebra")
    assert page.get_by_text("Nothing matches this search.").is_visible()
    page.get_by_label("Search").fill(f"SEWAGE #{sewage}")
    assert len(listed(page, "posts")) == 1
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "sewage" in page.locator("mark:visible").first.inner_text()


def test_a_link_opens_a_claim_that_the_search_has_hidden(page):
    page.get_by_label("Search").fill("zebra")
    page.get_by_role("link", name="Most repeated").click()
    assert "sewage" in page.locator(".claim[open] summary:focus").inner_text()


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert page.locator("svg.narrow:visible").count() == page.locator("figure").count()


def test_links_work_inside_a_notebooks_frame(browser, study):
    page = browser.new_page()
    page.set_content(claimscope.report(study)._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Most repeated").click()
    assert "sewage" in frame.locator(".claim[open] summary").inner_text()
