"""What the estimates read from a study: its posts, articles and matches, without their text."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from claimscope.corpus.columns import ACCOUNT_NAMES, find_column, plain_name
from claimscope.estimates.tally import Tally, tally_news, tally_posts
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import (
    ARTICLE_WINDOWS,
    ARTICLES,
    ASSIGNMENTS,
    MATCHES,
    POSTS,
    TRACED_CLAIMS,
)

_TEXT = ("date", "group", "copy_of", "set_aside")


def posts_tally(study: StudyFolder, account: str | None, required: bool) -> Tally | None:
    if not study.has(ASSIGNMENTS):
        return None
    posts = study.scan(POSTS)
    columns = posts.collect_schema().names()
    discovered = study.manifest.get("discover")
    read_as = discovered["posts"]["columns"] if discovered else {}
    if account and plain_name(account) == plain_name(read_as.get("group", "")):
        account = "group"
    elif account:
        account = find_column(columns, account, required=required, where="The table of posts")
    account = account or find_column(columns, *ACCOUNT_NAMES) or "group"
    table = posts.select(*_TEXT, account=pl.col(account)).collect()
    return tally_posts(_used(table.hstack(study.scan(ASSIGNMENTS).select("claim_id").collect())))


def _used(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_row_index("row").filter(pl.col("set_aside").is_null())


@dataclass
class TracedNews:
    """The articles and matches of a traced study, without their text."""

    study: StudyFolder

    @property
    def threshold(self) -> float:
        return self.study.manifest["trace"]["settings"]["threshold"]

    @property
    def judged(self) -> bool:
        return self.study.manifest["trace"]["settings"]["stance"]

    @cached_property
    def claims(self) -> pl.DataFrame:
        return self.study.scan(TRACED_CLAIMS).select("claim_id", "statement").collect()

    @cached_property
    def articles(self) -> pl.DataFrame:
        articles = _used(self.study.scan(ARTICLES).select(_TEXT).collect())
        windows = self.study.scan(ARTICLE_WINDOWS).collect()
        return articles.join(windows, on="row", how="left", maintain_order="left")

    @cached_property
    def matches(self) -> pl.DataFrame:
        columns = ("row", "start", "end", "claim_id", "similarity", "agreement", "stance")
        return self.study.scan(MATCHES).select(columns).collect()

    def tally(self, unit: str, threshold: float | None = None) -> Tally:
        """As traced, or as if traced at a stricter ``threshold``."""
        matches = self.matches if self.judged else self.matches.drop("stance")
        if threshold is not None:
            matches = matches.filter(pl.col("similarity") >= threshold)
        return tally_news(self.articles, matches, self.claims["claim_id"], unit)


def traced_news(study: StudyFolder) -> TracedNews | None:
    return TracedNews(study) if "trace" in study.manifest and study.has(MATCHES) else None
