"""New files for a study's posts or news: adding them, or replacing what it has."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from claimscope.corpus.corpus import Corpus
from claimscope.corpus.intake import Earlier
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.errors import ClaimscopeError, option
from claimscope.progress import log
from claimscope.study.folder import Draft
from claimscope.study.options import GrowthOptions
from claimscope.study.schema import ARTICLES, POSTS, CorpusName

_TABLES: dict[CorpusName, tuple[str, str]] = {
    "posts": (POSTS, "posts"),
    "news": (ARTICLES, "articles"),
}


class Arrival:
    """Made before new files are read, while the draft still has the corpus as it was."""

    def __init__(self, draft: Draft, corpus: CorpusName, growth: GrowthOptions) -> None:
        table, self._noun = _TABLES[corpus]
        discovered = draft.manifest.get("discover")
        account = draft.manifest.get("news")
        if corpus == "posts":
            account = discovered["posts"] if discovered else None
        self.extended: Earlier | None = None
        self._at_risk: pl.DataFrame | None = None
        self._added: pl.DataFrame | None = None
        self._digests = _digests(account) if account else set()
        if account and growth.add:
            if not draft.has_whole(table):
                raise ClaimscopeError(
                    f"{draft.path / table} is missing or damaged, so nothing can be added to it. "
                    f"Name all the files, without {option('add')}."
                )
            self.extended = Earlier(draft.file(table), dict(account))
            draft.manifest.setdefault("added_from", {}).setdefault(corpus, account["rows_read"])
            return
        first_added = draft.manifest.get("added_from", {}).pop(corpus, None)
        if account and not growth.replace and draft.has_whole(table):
            self._at_risk = _tally(draft.scan(table).filter(pl.col("set_aside").is_null()))
            if first_added is not None:
                self._added = _tally(draft.scan(table).slice(first_added))

    def check(self, table: pl.LazyFrame, account: Mapping[str, Any]) -> None:
        """Refuse new texts that lack most earlier ones or any added one, unless told to."""
        if self._at_risk is None or self._digests <= _digests(account) - {None}:
            return
        new, keys = _tally(table), ["text", "date"]
        both = self._at_risk.join(new, on=keys, how="left", nulls_equal=True)
        earlier = int(both["len"].sum())
        gone = (
            earlier
            - both.select(pl.min_horizontal("len", pl.col("len_right").fill_null(0)).sum()).item()
        )
        choice = (
            f"are not among these. Give {option('add', True)} to keep them, or "
            f"{option('replace', True)} to drop them."
        )
        if 2 * gone > earlier:
            raise ClaimscopeError(f"{gone:,} of the study's {earlier:,} {self._noun} {choice}")
        if self._added is not None:
            lost = self._added.join(new, on=keys, how="anti", nulls_equal=True)["len"].sum()
            if lost:
                raise ClaimscopeError(f"{lost:,} of the {self._noun} that were added {choice}")
        if gone:
            log.warning(
                "%s of the study's %s %s are not among these, and are dropped.",
                *(f"{gone:,}", f"{earlier:,}", self._noun),
            )


def read_posts(
    draft: Draft, posts: Source, reading: ReadOptions, growth: GrowthOptions, prefix: str = ""
) -> Corpus:
    arrival = Arrival(draft, "posts", growth)
    corpus = read_corpus(posts, reading, option_prefix=prefix, earlier=arrival.extended)
    corpus.require_used("posts")
    arrival.check(corpus.table.lazy(), corpus.account)
    return corpus


def _digests(account: Mapping[str, Any]) -> set[str | None]:
    return {file["sha256"] for file in account["files"]}


def _tally(table: pl.LazyFrame) -> pl.DataFrame:
    """Ids will not do, as files without them are all numbered from 1."""
    return table.group_by(pl.col("text").hash(), "date").len().collect(engine="streaming")
