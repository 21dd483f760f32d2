"""What a sample is drawn from: every text that counts in a corpus, paired with every claim."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from claimscope.codebook.storage import is_synced, load_codebook, saved_codebook, sheet_bytes
from claimscope.errors import ClaimscopeError
from claimscope.estimates.inputs import TracedNews, traced_news
from claimscope.estimates.outdated import traced_claims
from claimscope.matching.posts import Posts, study_posts
from claimscope.matching.unjudged import unjudged_rows
from claimscope.study.folder import StudyFolder
from claimscope.study.identity import article_keys
from claimscope.study.schema import ARTICLES, CODEBOOK, POST_MATCHES, CorpusName

# What names a text and claim for good, and a passage of that text. Posts have keys as articles do.
UNIT = ("article", "statement")
IDENTITY = ("article", "start", "end", "statement")


@dataclass
class Population:
    """Copies of a post are one text. With no ``news``, the corpus is the posts."""

    study: StudyFolder
    news: TracedNews | None = None

    @property
    def corpus(self) -> CorpusName:
        return "news" if self.news else "posts"

    @cached_property
    def matched_claims(self) -> pl.DataFrame:
        """``claim_id`` and ``statement``, as they were when the corpus was matched."""
        claims = traced_claims(self.study) if self.news else load_codebook(self.study)
        return claims.select("claim_id", "statement").sort("claim_id")

    @cached_property
    def claims(self) -> pl.DataFrame:
        """Those that the codebook still words in the same way."""
        current = pl.col("statement").is_in(current_statements(self.study))
        if self.news:
            current &= pl.col("claim_id").is_in(self.news.claims["claim_id"].implode())
        return self.matched_claims.filter(current, pl.col("statement").is_first_distinct())

    @cached_property
    def posts(self) -> Posts:
        return study_posts(self.study)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Each used ``row``, its ``article`` key, and whether it is ``long``: of many passages."""
        if self.news:
            long = self.news.articles.select("row", long=pl.col("windows").fill_null(0) > 1)
            return article_keys(self.study.scan(ARTICLES)).join(long, on="row").sort("row")
        unjudged = pl.col("row").is_in(unjudged_rows(self.study, "posts").implode())
        used = self.posts.positions.drop_nulls("position").filter(~unjudged)
        return used.select("row", article=self.posts.keys[used["position"].to_numpy()], long=False)

    @cached_property
    def texts(self) -> pl.DataFrame:
        """A row for each ``article``, in order, with its ``size`` in copies and its first row."""
        texts = self.rows.group_by("article").agg(pl.min("row"), pl.first("long"), size=pl.len())
        return texts.sort("article").with_row_index("text")

    @cached_property
    def matches(self) -> pl.DataFrame:
        """By ``IDENTITY``, with their scores, their ``text``, and whether they are ``flagged``."""
        if self.news:
            matches = self.news.matches
        else:
            unknown = pl.lit(None, pl.Float64)
            matches = self.study.scan(POST_MATCHES).drop("id").collect()
            matches = matches.with_columns(start=0, end=0, similarity=unknown)
        flagged = pl.col("stance") == "agree" if self.judged else pl.lit(True)
        return (
            matches.join(self.texts.select("row", "article", "text"), on="row")
            .join(self.claims, on="claim_id")
            .with_columns(pl.col("start", "end").cast(pl.Int64), flagged=flagged.fill_null(False))
            .sort(IDENTITY)
        )

    @property
    def judged(self) -> bool:
        return self.news.judged if self.news else True


def population_of(study: StudyFolder, corpus: CorpusName) -> Population | None:
    """None if that corpus has not been matched."""
    if corpus == "posts":
        return Population(study) if study.has(POST_MATCHES) else None
    news = traced_news(study)
    return Population(study, news) if news else None


def current_statements(study: StudyFolder) -> list[str]:
    """The codebook's statements, with any rewording in the spreadsheet that is not yet applied."""
    applied = load_codebook(study)["statement"].to_list()
    if not study.has(CODEBOOK) or is_synced(study, sheet_bytes(study)):
        return applied
    try:
        typed = {claim.statement for claim in saved_codebook(study)[0].live()}
    except ClaimscopeError:  # The step that applies the spreadsheet says what is wrong with it.
        return applied
    return [statement for statement in applied if statement in typed]
