"""Whether some words are a post's or an article's, but for case, punctuation or a small slip."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, POSTS

RUN = 6  # So many words in a row, shared with a text, are a quotation.
# In scripts without spaces, so many characters are taken for a word.
_IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_SYLLABIC = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
UNSPACED = f"[{_IDEOGRAPH}{_SYLLABIC}]"
_WORD = rf"{_IDEOGRAPH}|{_SYLLABIC}{{1,3}}|[\p{{L}}\p{{N}}--{UNSPACED}]+"
_FEWEST_BYTES, _LONG = 12, 20
_AT_ONCE = 4096


def words_of(wordings: Iterable[str]) -> dict[str, list[str]]:
    distinct = pl.Series(sorted(set(wordings)), dtype=pl.String)
    return dict(zip(distinct, _folded(distinct).str.extract_all(_WORD).to_list(), strict=True))


def is_brief(words: list[str]) -> bool:
    """Such as "Clean air", which quotes nobody."""
    letters = "".join(words)
    return len(letters.encode()) < _FEWEST_BYTES or (len(words) < 3 and len(letters) < _LONG)


def quotations(study: StudyFolder, statements: set[str], names: set[str]) -> set[str]:
    """Those that are a whole text or headline, or share a ``RUN`` of words with one.

    A shorter statement must not occur in any, unless it is brief. A name, such as an outlet's, may.
    """
    words = words_of(statements | names)
    runs = {
        wording: {"".join(its[n : n + RUN]) for n in range(max(1, len(its) - RUN + 1))}
        for wording, its in words.items()
        if len(its) >= RUN or (wording in statements and not is_brief(its))
    }
    # A slip leaves one half of a run whole, by which it is found.
    halves: dict[str, set[str]] = defaultdict(set)
    for run in set().union(*runs.values()):
        for half in filter(None, (run[: len(run) // 2], run[len(run) // 2 :])):
            halves[half].add(run)
    wholes = pl.Series(["".join(its) for its in words.values()], dtype=pl.String).implode()
    seen_runs, seen_whole = set[str](), set[str]()
    for texts in _texts(study):
        letters = _folded(texts).str.replace_all(r"[^\p{L}\p{N}]+", "")
        seen_whole.update(letters.filter(letters.is_in(wholes)))
        hits = letters.str.extract_many([*halves], overlapping=True) if halves else letters.clear()
        for text, found in zip(letters, hits.to_list(), strict=False):
            for half in set(found):
                seen_runs.update(r for r in halves[half] - seen_runs if _nearly_in(r, half, text))
    return {
        wording
        for wording, its in words.items()
        if (its and "".join(its) in seen_whole) or runs.get(wording, set()) & seen_runs
    }


def _texts(study: StudyFolder) -> Iterator[pl.Series]:
    """Every text and headline, and what the codebook has kept of posts that have since left."""
    claims = read_records(study).claims.values()
    kept = [text for claim in claims for text in (claim.quoted, *claim.examples) if text]
    yield pl.Series(kept, dtype=pl.String)
    for name in filter(study.has, (POSTS, ARTICLES)):
        table = study.scan(name).select(pl.col("^(text|headline)$"))
        for first in range(0, table.select(pl.len()).collect().item(), _AT_ONCE):
            yield from table.slice(first, _AT_ONCE).collect()


def _folded(texts: pl.Series) -> pl.Series:
    return clean(texts).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\p{M}'’]", "")


def _nearly_in(run: str, half: str, text: str) -> bool:
    """A changed letter spoils two pairs of neighbours, and two that are swapped three."""
    pairs = [run[n : n + 2] for n in range(len(run) - 1)]
    for found in re.finditer(re.escape(half), text):
        start = found.start() - run.index(half)
        there = text[max(start - 1, 0) : start + len(run) + 1]
        if sum(pair not in there for pair in pairs) <= 2 + (len(run) >= _LONG):
            return True
    return False
