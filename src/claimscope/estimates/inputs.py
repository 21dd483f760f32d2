"""What the estimates read from a study: its posts, articles and matches, without their text."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import polars as pl

from claimscope.codebook.storage import load_codebook
from claimscope.corpus.columns import find_column, plain_name
from claimscope.corpus.filters import local_clock
from claimscope.corpus.vocabulary import ACCOUNT_NAMES
from claimscope.estimates.outdated import traced_claims
from claimscope.estimates.tally import Tally, counted_texts, tally_news, tally_posts
from claimscope.matching.cutoff import stance_of
from claimscope.matching.unjudged import unjudged_rows
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import (
    ARTICLE_WINDOWS,
    ARTICLES,
    MATCHES,
    POST_MATCHES,
    POSTS,
    CorpusName,
    TraceChoices,
)

_TEXT = ("date", "group", "copy_of", "set_aside")
_LEAST_BEARING = 0.15


def posts_tally(study: StudyFolder, account: str | None, required: bool) -> Tally | None:
    if not study.has(POST_MATCHES):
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
    table = _used(study, "posts", posts.select(*_TEXT, account=pl.col(account)).collect())
    matches = study.scan(POST_MATCHES).select("row", "claim_id", "agreement", "stance").collect()
    codebook = load_codebook(study)
    claims = codebook["claim_id"]
    if matches.height and not matches["agreement"].count():
        # Posts that were only sorted into claims show neither denials nor a claim's absence.
        matches, claims = matches.drop("stance"), matches["claim_id"].unique()
    tally = tally_posts(table.filter("judged"), matches, claims)
    tally = replace(tally, untested=sorted(set(codebook["claim_id"]) - set(claims)))
    return _completed(tally, codebook, table.filter(judged=False))


def _completed(tally: Tally, claims: pl.DataFrame, unjudged: pl.DataFrame) -> Tally:
    parents = dict(claims.select("claim_id", "parent_id").drop_nulls().rows())
    return replace(tally, parents=parents, unjudged=counted_texts(unjudged, tally.unit))


def _used(study: StudyFolder, corpus: CorpusName, table: pl.DataFrame) -> pl.DataFrame:
    """The rows that are not set aside, with local dates and whether they could be ``judged``."""
    judged = ~pl.col("row").is_in(unjudged_rows(study, corpus).implode())
    table = table.with_row_index("row").filter(pl.col("set_aside").is_null())
    return table.with_columns(local_dates(study, corpus, table["date"]), judged=judged)


def local_dates(study: StudyFolder, corpus: CorpusName, dates: pl.Series) -> pl.Series:
    """As a clock shows them in the time zone that the corpus was read with."""
    manifest = study.manifest
    record = manifest["news"] if corpus == "news" else manifest["discover"]["posts"]
    return local_clock(dates, record.get("timezone") or "UTC")


def bears_on_claim(settings: TraceChoices) -> pl.Expr:
    """Whether a match is about its claim at all.

    A learned shortlist holds the likeliest passages even for a claim that the news never touches.
    """
    if settings["threshold"] is not None:
        return pl.lit(True)
    sided = pl.col("agreement") + pl.col("disagreement") >= _LEAST_BEARING
    return (sided | (pl.col("stance") != "neither")).fill_null(True)


@dataclass
class TracedNews:
    """The articles and matches of a traced study, without their text."""

    study: StudyFolder

    @property
    def settings(self) -> TraceChoices:
        return self.study.manifest["trace"]["settings"]

    @property
    def threshold(self) -> float | None:
        return self.settings["threshold"]

    @property
    def judged(self) -> bool:
        return self.settings["stance"]

    @property
    def deciding(self) -> tuple[Literal["cutoff", "threshold"], float]:
        """The option that trades precision against recall, and its value."""
        if self.threshold is not None and (not self.judged or "denial_cutoff" in self.settings):
            return "threshold", self.threshold
        return "cutoff", self.settings["cutoff"]

    @cached_property
    def claims(self) -> pl.DataFrame:
        """Those that were traced as they now stand."""
        return traced_claims(self.study).filter("current").drop("current")

    @property
    def is_whole(self) -> bool:
        """Whether those are all of the codebook's claims."""
        return self.claims.height == load_codebook(self.study).height

    @property
    def articles(self) -> pl.DataFrame:
        """Those that count: used, and in a language that could be judged."""
        return self._used.filter("judged")

    @cached_property
    def _used(self) -> pl.DataFrame:
        articles = _used(self.study, "news", self.study.scan(ARTICLES).select(_TEXT).collect())
        windows = self.study.scan(ARTICLE_WINDOWS).collect()
        return articles.join(windows, on="row", how="left", maintain_order="left")

    @cached_property
    def matches(self) -> pl.DataFrame:
        scores = ("similarity", "agreement", "disagreement", "stance")
        matches = self.study.scan(MATCHES).select("row", "start", "end", "claim_id", *scores)
        return matches.filter(
            pl.col("claim_id").is_in(self.claims["claim_id"].implode()),
            pl.col("row").is_in(self.articles["row"].implode()),
        ).collect()

    def tally(self, unit: str, value: float | None = None) -> Tally:
        """As traced, or as if traced with another ``value`` of the deciding option."""
        matches = self.matches if self.judged else self.matches.drop("stance")
        if value is not None and self.deciding[0] == "threshold":
            matches = matches.filter(pl.col("similarity") >= value)
        elif value is not None:
            matches = matches.with_columns(stance_of(value))
        bears = bears_on_claim(self.settings)
        tally = tally_news(self.articles, matches, self.claims["claim_id"], unit, bears)
        return _completed(tally, self.claims, self._used.filter(judged=False))


def traced_news(study: StudyFolder) -> TracedNews | None:
    return TracedNews(study) if "trace" in study.manifest and study.has(MATCHES) else None
