"""With no source text, nothing that is written quotes a post or an article."""

import html
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.reporting.overview import open_overview
from claimscope.reporting.quotations import quotations
from claimscope.reporting.sharing import for_sharing
from tests.planted import SUBJECTS, WordEncoder, planted_posts
from tests.reporting.reading import MARKUP, numbers, source


def word_runs(text, length=5):
    words = re.findall(r"\w+", text.replace(MARKUP, "").lower())
    return set(zip(*(words[start:] for start in range(length)), strict=False))


def quoted_runs(files, posts, news):
    """Searches the files' whole source, so that attributes and tooltips count too."""
    corpus = set().union(*map(word_runs, [*posts["text"], *news["text"], *news["headline"]]))
    return corpus & word_runs(" ".join(html.unescape(source(file)) for file in files))


def test_no_file_quotes_the_corpus_and_the_numbers_stay(study, posts, news):
    def written():
        return [study / "report.html", *(study / "figures").iterdir()]

    before = numbers(study / "report.html", 1)
    assert len(quoted_runs(written(), posts, news)) > 100
    claimscope.report(study, source_text=False, figure_claims="1")
    assert quoted_runs(written(), posts, news) == set()
    assert numbers(study / "report.html", 1) == before


def test_a_statement_is_kept_only_if_it_is_the_researchers_own(study, tmp_path, posts, news):
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(1, "Effluent fouls the county's waterways")
        codebook.reword(2, "We hold that PEAT takes thousands, of years to form")  # From a post.
        codebook.add("Swimmers in wetsuits led")  # From an article.
    own_page = source(claimscope.report(study))
    copy = claimscope.report(study, tmp_path / "share.html", source_text=False)
    page = html.unescape(source(copy))
    assert "Effluent fouls the county's waterways" in page
    assert "wetsuits" not in page and "Claim 2: " in page
    assert quoted_runs([copy.path, *copy.figures], posts, news) == set()
    assert copy.figures[0].parent == tmp_path / "share-figures"
    assert source(study / "report.html") == own_page


def test_figures_of_a_quoting_copy_are_not_left_beside_one_for_sharing(study, tmp_path):
    claimscope.report(study, tmp_path / "share.html")
    with pytest.raises(ClaimscopeError, match="may quote the corpus"):
        claimscope.report(study, tmp_path / "share.html", source_text=False, figures="none")


THAI = ["หยุดเหมืองหินเดี๋ยวนี้", "แม่น้ำของเราสกปรกมาก", "อากาศสะอาดคือสิทธิ"]
SHORT = "Quarry dust chokes our village school"
HEADLINES = ["Weir row goes on", "Mayor quits", "Ferry fares to double by spring"]


def shared_words(study, **options):
    copy = claimscope.report(study, study.path.parent / "share.html", source_text=False, **options)
    return " ".join(html.unescape(source(file)) for file in (copy.path, *copy.figures)).lower()


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Posts in Thai or of one hashtag, and articles in files that are named by their headlines."""
    folder = tmp_path_factory.mktemp("awkward")
    odd = [*THAI, SHORT, "#stopthequarrynow", "我们必须立即关闭这座采石场"] * 4
    texts = [*planted_posts(4)["text"], *odd]
    groups = (["Friends of the River Ottle", "Bee Club"] * len(texts))[: len(texts)]
    posts = pl.DataFrame({"text": texts, "group": groups})
    options = {"method": "kmeans", "claims": 10, "encoder": WordEncoder()}
    study = claimscope.discover(posts, folder / "study", **options)
    files = [folder / f"{headline}.txt" for headline in HEADLINES]
    for file, words in zip(files, SUBJECTS.values(), strict=False):
        file.write_text(f"{words}, they said.", "utf-8")
    return claimscope.trace(study, files, group="file", stance=False, threshold=0.3)


def test_files_groups_and_keywords_give_no_text_away(awkward):
    words = shared_words(awkward, title=SHORT)
    texts = [*HEADLINES, *(text[:4] for text in THAI), SHORT, "stopthequarry", "我们必须"]
    assert [text for text in texts if text.lower() in words] == []
    assert "friends of the river ottle" in words and "(unnamed 3)" in words and "hives" in words


def test_a_new_column_of_words_is_not_let_in(awkward):
    overview = open_overview(awkward)
    added = replace(overview, claims=overview.claims.with_columns(quote=pl.lit(SHORT)))
    assert "quote" not in for_sharing(added, None).claims.columns


def test_a_text_that_is_slightly_changed_or_cut_is_still_a_quotation(awkward):
    random = np.random.default_rng(0)
    changed = {"dust chokes our village", "So QUARRY-dust chokes our vilage school, we say"}
    for post in (SHORT, *THAI, "我们必须立即关闭这座采石场"):
        for at in random.integers(len(post), size=6):
            changed |= {post[:at] + new + post[at + 1 :] for new in ("", "x", f"x{post[at]}")}
    own = {"Clean air", "Quarry dust", "The quarry harms the village school's children"}
    assert quotations(awkward, changed | own, set()) == changed


def test_a_claim_keeps_two_keywords_if_a_text_has_all_four(tmp_path):
    study = claimscope.discover(
        planted_posts(), tmp_path, method="kmeans", claims=4, encoder=WordEncoder()
    )
    first = for_sharing(open_overview(study), None).claims.row(0, named=True)
    claimscope.trace(study, [f"Hear {first['keywords']} now."], stance=False)
    again = for_sharing(open_overview(study), None).claims.filter(claim_id=first["claim_id"])
    assert set(again["keywords"].item().split(", ")) < set(first["keywords"].split(", "))
