"""A study's posts and articles, reduced to what the estimates count."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from claimscope.corpus.columns import ACCOUNT_NAMES, find_column, plain_name
from claimscope.estimates.tally import Tally, tally_news, tally_posts
from claimscope.study.folder import StudyFolder

_TEXT = ("date", "group", "copy_of", "set_aside")


def posts_tally(study: StudyFolder, account: str | None, required: bool) -> Tally | None:
    if not study.has("assignments.parquet"):
        return None
    posts = study.scan("posts.parquet")
    columns = posts.collect_schema().names()
    read_as = study.manifest.get("discover", {}).get("posts", {}).get("columns", {})
    if account and plain_name(account) == plain_name(read_as.get("group", "")):
        account = "group"
    elif account:
        account = find_column(columns, account, required=required, where="The table of posts")
    account = account or find_column(columns, *ACCOUNT_NAMES) or "group"
    table = posts.select(*_TEXT, account=pl.col(account)).collect()
    return tally_posts(
        _used(table.hstack(study.scan("assignments.parquet").select("claim_id").collect()))
    )


def _used(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_row_index("row").filter(pl.col("set_aside").is_null())


@dataclass
class TracedNews:
    """The articles and matches of a traced study, without their text."""

    study: StudyFolder

    @property
    def threshold(self) -> float:
        return float(self.study.manifest["trace"]["settings"]["threshold"])

    @property
    def judged(self) -> bool:
        return bool(self.study.manifest["trace"]["settings"]["stance"])

    @cached_property
    def claims(self) -> pl.DataFrame:
        return self.study.scan("traced_claims.parquet").select("claim_id", "statement").collect()

    @cached_property
    def articles(self) -> pl.DataFrame:
        articles = _used(self.study.scan("articles.parquet").select(_TEXT).collect())
        windows = self.study.scan("article_windows.parquet").collect()
        return articles.join(windows, on="row", how="left", maintain_order="left")

    @cached_property
    def matches(self) -> pl.DataFrame:
        columns = ("row", "start", "end", "claim_id", "similarity", "agreement", "stance")
        return self.study.scan("matches.parquet").select(columns).collect()

    def tally(self, unit: str, threshold: float | None = None) -> Tally:
        """As traced, or as if traced at a stricter ``threshold``."""
        matches = self.matches if self.judged else self.matches.drop("stance")
        if threshold is not None:
            matches = matches.filter(pl.col("similarity") >= threshold)
        return tally_news(self.articles, matches, self.claims["claim_id"], unit)


def traced_news(study: StudyFolder) -> TracedNews | None:
    return TracedNews(study) if "trace" in study.manifest and study.has("matches.parquet") else None
