"""A corpus reduced to what the estimates need: who said which claim, and when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from claimscope.estimates.intervals import Floats
from claimscope.estimates.shares import Cells
from claimscope.study.schema import ALL, NO_GROUP, CorpusName

OUTCOMES = ("agree", "disagree", "neither", "not_judged")
# With fewer accounts than this, they are the population rather than a sample of one.
_FEWEST_SAMPLED_ACCOUNTS = 10
_UNJUDGED = pl.Schema({"day": pl.Date, "group": pl.String, "size": pl.Int64})


@dataclass(frozen=True)
class Tally:
    """``texts`` has a row for each used text, and ``hits`` one for each text and claim.

    ``texts``: ``row``, ``day``, ``group``, ``story`` (shared by copies), ``size`` (in units) and,
    for posts, the clusters ``source`` (in the corpus) and ``group_source`` (in the group).
    ``hits``: ``row``, ``claim_id``, and counts under those of ``OUTCOMES`` that are known. In the
    news, ``bears`` says whether any of them is about the claim at all.
    ``unjudged`` has the texts that could not be judged, which are in no denominator.
    """

    corpus: CorpusName
    unit: str
    texts: pl.DataFrame
    hits: pl.DataFrame
    claims: pl.Series
    parents: Mapping[int, int] = field(default_factory=dict)  # Of the claims that have one.
    unjudged: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_UNJUDGED))
    untested: Sequence[int] = ()  # Further claims, which have only their zeros in the trends.

    @property
    def parent(self) -> pl.Expr:
        """The ``parent_id`` of each ``claim_id``."""
        parents = pl.col("claim_id").replace_strict(self.parents, default=None)
        return parents.cast(pl.Int32).alias("parent_id")

    @property
    def outcomes(self) -> list[str]:
        return [name for name in OUTCOMES if name in self.hits.columns]

    @cached_property
    def whole(self) -> Cells:
        return Cells(self.texts, [])

    @cached_property
    def by_group(self) -> Cells:
        return Cells(self.texts, ["group"])

    @cached_property
    def agreeing(self) -> pl.DataFrame:
        return self.hits.filter(pl.col("agree") > 0).select("row", "claim_id", "agree")

    @property
    def has_groups(self) -> bool:
        return bool((self.texts["group"] != NO_GROUP).any())

    def daily(self, first: date, days: int) -> tuple[Floats, Floats]:
        """Agreeing units as [days, claims], and all units as [days], from the ``first`` day."""
        offset = (pl.col("day") - first).dt.total_days()
        texts = self.texts.select("row", "size", at=offset).filter(
            pl.col("at").is_between(0, days - 1)
        )
        places = self.claims.to_frame("claim_id").with_row_index("place")
        hits = self.agreeing.join(texts, on="row").join(places, on="claim_id")
        cells = (hits["at"] * len(self.claims) + hits["place"]).to_numpy()
        counts = np.bincount(cells, hits["agree"].to_numpy(), days * len(self.claims))
        totals = np.bincount(texts["at"].to_numpy(), texts["size"].to_numpy(), days)
        return counts.reshape(days, len(self.claims)).astype(float), totals.astype(float)


def broadest(parent: pl.Expr) -> pl.Expr:
    """The rows whose ``parent`` has no row, which between them hold every text once."""
    return ~parent.is_in(pl.col("claim_id").implode()).fill_null(False)


def tally_posts(posts: pl.DataFrame, matches: pl.DataFrame, claims: pl.Series) -> Tally:
    """From used posts with an ``account``, and matches that lack ``stance`` if none was judged."""
    accounts = posts["account"].cast(pl.String).fill_null(posts["group"].cast(pl.String))
    texts = posts.select(*_text_columns(), account=accounts.rank("dense").cast(pl.Int64))
    account = pl.col("account")
    # Accounts, their days and lone posts are numbered apart by their remainder after 3.
    lone = pl.col("row").cast(pl.Int64) * 3
    burst = pl.when(pl.col("day").is_not_null()).then(pl.struct(account, "day").rank("dense"))
    texts = texts.with_columns(burst=burst.cast(pl.Int64) * 3 + 1)

    def source(accounts: pl.Expr) -> pl.Expr:
        chosen = (
            pl.when(accounts >= _FEWEST_SAMPLED_ACCOUNTS).then(account * 3 + 2).otherwise("burst")
        )
        return pl.when(account.is_not_null()).then(chosen).fill_null(lone)

    texts = texts.with_columns(
        source=source(account.n_unique()), group_source=source(account.n_unique().over("group"))
    )
    outcomes = {"agree": pl.lit(True)}
    if "stance" in matches.columns:
        outcomes = {name: pl.col("stance") == name for name in ("agree", "disagree")}
    counts = (outcome.cast(pl.UInt32).alias(name) for name, outcome in outcomes.items())
    hits = matches.with_columns(counts).select("row", "claim_id", *outcomes)
    return Tally("posts", "posts", texts.drop("account", "burst"), hits, claims.sort())


def tally_news(
    articles: pl.DataFrame,
    matches: pl.DataFrame,
    claims: pl.Series,
    unit: str,
    bears: pl.Expr | bool = True,
) -> Tally:
    """From used articles, and matches whose ``stance`` column is absent if none was judged."""
    texts = counted_texts(articles, unit)
    if "stance" in matches.columns:
        stance = pl.col("stance").fill_null("not_judged")
        outcomes = {name: stance == name for name in OUTCOMES}
    else:
        outcomes = {"agree": pl.lit(True)}
    by_article = matches.with_columns(**outcomes, bears=bears).group_by("row", "claim_id")
    hits = by_article.agg(pl.sum(*outcomes), pl.any("bears"))
    if unit == "passages":
        return Tally("news", unit, texts, hits, claims.sort())
    once = {name: pl.col(name) > 0 for name in outcomes}
    if "neither" in once:
        once["neither"] &= ~(once["agree"] | once["disagree"])
        once["not_judged"] &= ~(once["agree"] | once["disagree"] | once["neither"])
    hits = hits.with_columns(counted.cast(pl.UInt32) for counted in once.values())
    return Tally("news", unit, texts, hits, claims.sort())


def counted_texts(table: pl.DataFrame, unit: str) -> pl.DataFrame:
    texts = table.select(_text_columns())
    if unit == "passages":
        texts = texts.with_columns(size=table["windows"].fill_null(0).cast(pl.Int64))
    return texts.filter(pl.col("size") > 0)


def _text_columns() -> list[pl.Expr]:
    group = pl.col("group").cast(pl.String)
    return [
        pl.col("row"),
        pl.col("date").dt.date().alias("day"),
        group.replace(ALL, f"{ALL} (a group)").fill_null(NO_GROUP),
        pl.col("copy_of").fill_null(pl.col("row")).alias("story"),
        pl.lit(1, pl.Int64).alias("size"),
    ]
