"""Taking the corpus's own words out of a report that is to be shared."""

from dataclasses import replace

import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.reporting.overview import Overview
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, POSTS

_QUOTATION = 6  # So many words in a row, shared with a post or an article, are a quotation.
_KEYWORDS = 4
# Scripts written without spaces are compared character by character.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def without_source_text(overview: Overview) -> Overview:
    """Name a claim by its id and a few keywords, unless its statement is the researcher's own.

    A statement or label is withheld if it is as discovered, or if it quotes any post or article.
    So is a theme's name that quotes one. Keywords become single words in alphabetical order.
    """
    records = read_records(overview.study).claims.values()
    found = {claim.found_statement for claim in records}
    found |= {claim.label for claim in records if not claim.labelled}
    claims = overview.claims
    own = {*claims["statement"], *claims["name"]} - found
    themes = set(claims["theme"].drop_nulls()) - found
    shown = sorted((own | themes) - _quotations(overview.study, own | themes))
    keywords = _few_keywords()
    label = pl.concat_str(
        pl.format("Claim {}", "claim_id"), keywords, separator=": ", ignore_nulls=True
    )
    statement, theme = pl.col("statement"), pl.col("theme")
    claims = claims.with_columns(
        name=pl.when(pl.col("name").is_in(shown)).then("name"),
        wordings=None,
        statement=pl.when(statement.is_in(shown)).then(statement).otherwise(label),
        theme=pl.when(theme.is_in(shown)).then(theme).otherwise(pl.format("Theme {}", "theme_id")),
        keywords=keywords,
    )
    return replace(overview, claims=claims.with_columns(pl.col("name").fill_null(statement)))


def keywords_to_share(study: StudyFolder, keywords: pl.Series) -> pl.Series:
    """A few single words of each list, or null where even those quote a text."""
    few = pl.DataFrame({"keywords": keywords}).select(_few_keywords()).to_series()
    return few.replace(dict.fromkeys(_quotations(study, set(few.drop_nulls()))))


def _few_keywords() -> pl.Expr:
    words = pl.col("keywords").str.extract_all(r"\w[\w'’-]*").list.unique(maintain_order=True)
    return words.list.head(_KEYWORDS).list.sort().list.join(", ").replace("", None)


def _quotations(study: StudyFolder, wordings: set[str]) -> set[str]:
    """Those that occur in a text, whole or for several words, ignoring case and punctuation."""
    table = pl.DataFrame({"wording": sorted(wordings)}, {"wording": pl.String})
    runs = {
        wording: _runs(plain.split())
        for wording, plain in table.with_columns(plain=_plain(pl.col("wording"))).rows()
    }
    patterns = sorted(set().union(*runs.values()))
    seen: set[str] = set()
    for name in (POSTS, ARTICLES):
        if patterns and study.has(name):
            texts = study.scan(name)
            columns = [
                column for column in ("headline", "text") if column in texts.collect_schema()
            ]
            text = _plain(pl.concat_str(columns, separator=" ", ignore_nulls=True))
            hits = texts.select(run=text.str.extract_many(patterns, overlapping=True))
            seen.update(hits.explode("run").unique().collect(engine="streaming")["run"])
    return {wording for wording, its_runs in runs.items() if its_runs & seen}


def _plain(text: pl.Expr) -> pl.Expr:
    words = text.str.to_lowercase().str.replace_all(r"&amp;|\\n", " ")
    spaced = pl.format(" {} ", words.str.replace_all(_UNSPACED, " $0 "))
    return spaced.str.replace_all(r"\W{2,}|[^\w ]", " ")


def _runs(words: list[str]) -> set[str]:
    if len(words) < 3:  # A name such as "Clean air" quotes nobody.
        return set()
    starts = range(max(1, len(words) - _QUOTATION + 1))
    return {f" {' '.join(words[start : start + _QUOTATION])} " for start in starts}
