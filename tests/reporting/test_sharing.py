"""With no source text, nothing that is written quotes a post or an article."""

import html
import re

import pytest

import claimscope
from claimscope import ClaimscopeError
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
    own_page = source(study / "report.html")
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
