"""Find where texts mention a group, and the sentence around each mention."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from claimscope.corpus.columns import plain_name
from claimscope.corpus.filters import keyword_pattern
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.framing.options import Mentions
from claimscope.nlp.framing.word_lists import distinct_words, lines_of, table_of
from claimscope.nlp.text.cleaning import LINK, clean
from claimscope.nlp.text.windows import windows

SCHEMA = {
    "row": pl.UInt32,
    "start": pl.Int64,
    "end": pl.Int64,
    "mention": pl.String,
    "passage": pl.String,
    "before": pl.String,
    "after": pl.String,
}
_ADDRESS = re.compile(rf"{LINK}|@\w+")
_FILE_NAME = re.compile(r"(?i).*(?:[/\\].*|\.(?:txt|csv|tsv|xlsx|parquet))")
_GAP = r"[\s\-‐‑]"
_MOST_TERMS = 2_000


def mention_pattern(mentions: Mentions) -> str:
    """A pattern for Polars that matches any of the terms, the longest first."""
    if isinstance(mentions, list | tuple) and len(mentions) == 1:
        mentions = mentions[0]
    if isinstance(mentions, os.PathLike) or (
        isinstance(mentions, str) and "," not in mentions and _FILE_NAME.fullmatch(mentions)
    ):
        return _pattern_in(Path(mentions).expanduser())
    return _any_of(distinct_words(mentions))


def _pattern_in(path: Path) -> str:
    is_workbook = path.suffix.lower() in (".xlsx", ".parquet")
    lines = ["word"] if is_workbook else lines_of(path)
    # A title may stand above the header.
    header = {plain_name(cell) for line in lines[:20] for cell in re.split("[,;\t|]", line)}
    if "word" not in header:
        return _any_of(distinct_words(lines))
    if "kind" not in header:
        return _any_of(distinct_words(table_of(path, ["word"], "mentions")["word"]))
    # Card et al.'s layout, which writes a term of two words as one.
    table = table_of(path, ["kind", "word"], "mentions")

    def of(*kinds: str) -> str:
        words = table.filter(pl.col("kind").is_in(kinds))["word"]
        return _any_of(distinct_words(words), run_together=True)

    patterns = [of("direct", "group_noun")]
    if "group_adjective" in table["kind"]:
        patterns.insert(0, rf"{of('group_adjective')}\s+{of('after_group_adjective')}")
    return "|".join(patterns)


def _any_of(terms: list[str], run_together: bool = False) -> str:
    if not terms or not all(term.strip("*| ") for term in terms):
        raise ClaimscopeError(
            f"Name the group in {option('mentions')}, such as 'migrant*,asylum seekers'."
        )
    if len(terms) > _MOST_TERMS:
        raise ClaimscopeError(
            f"{option('mentions')} takes {_MOST_TERMS:,} terms, not {len(terms):,}."
        )

    def pattern(term: str) -> str:
        if run_together and len(term) > 10 and term.isalpha():
            return rf"\b{f'{_GAP}?'.join(term)}\b"
        return keyword_pattern([term]).removeprefix("(?i)").replace(r"\s+", f"{_GAP}+")

    longest_first = sorted(terms, key=lambda term: (-len(term.split()), -len(term), term))
    return f"(?i:{'|'.join(map(pattern, longest_first))})"


def find_mentions(texts: Sequence[str] | pl.Series, pattern: str) -> pl.DataFrame:
    """A row for each mention, with the cleaned text of its sentence ``before`` and ``after`` it.

    A word inside a link or an @handle is no mention.
    """
    given = pl.Series(texts, dtype=pl.String)
    rows = given.str.contains(pattern).arg_true()
    hits = given[rows].to_list()
    blanked = pl.Series([_ADDRESS.sub(lambda a: "_" * len(a[0]), t) for t in hits], dtype=pl.String)
    # Polars gives no offsets, so each match is fenced and the parts are measured.
    parts = blanked.str.replace_all("\0", " ").str.replace_all(pattern, "\0${0}\0").str.split("\0")
    edges = parts.list.eval(pl.element().str.len_chars().cum_sum()).to_list()
    found = [
        (row, *mention)
        for row, text, cuts in zip(rows, hits, edges, strict=True)
        for mention in _in_sentences(text, cuts)
    ]
    table = pl.DataFrame(found, SCHEMA, orient="row")
    space = pl.when(pl.col("after").str.contains(r"^\s")).then(pl.lit(" ")).otherwise(pl.lit(""))
    return table.with_columns(
        before=clean(table["before"].str.strip_suffix("#")), after=space + clean(table["after"])
    )


def _in_sentences(text: str, cuts: list[int]) -> Iterator[tuple[int, int, str, str, str, str]]:
    sentences = windows([text], 1)
    starts, ends = sentences["start"].to_list(), sentences["end"].to_list()
    for start, end in zip(cuts[::2], cuts[1::2], strict=False):
        first = min([start, *starts[: bisect_right(starts, start)][-1:]])
        last = max([end, *ends[: bisect_right(starts, end - 1)][-1:]])
        yield start, end, text[start:end], text[first:last], text[first:start], text[end:last]
