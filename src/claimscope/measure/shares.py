"""Shares, and how many independent texts each is worth.

Copies of a story, windows of an article and posts of an account are not independent. A
cluster-robust variance ``V`` turns into an effective size ``p (1 - p) / V`` (Korn and Graubard
1998), on which Wilson's interval is built.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import stdtrit

from claimscope.measure.intervals import LEVEL, Z

# One viral slogan says little about how far the other claims are copied.
_LARGEST_TYPICAL_STORY = 20
_FEWEST_DEGREES = 2


@dataclass(frozen=True)
class Cells:
    """A tally's ``texts``, divided by the integer column ``cell``."""

    texts: pl.DataFrame
    source: str | None

    @cached_property
    def totals(self) -> pl.DataFrame:
        """Each cell's ``total``, and its effective size allowing for copies alone (``ceiling``)."""
        stories = self.texts.group_by("cell", "story").agg(pl.sum("size"), copies=pl.len())
        copies = pl.col("copies").clip(upper_bound=_LARGEST_TYPICAL_STORY)
        copying = (pl.col("copies").cast(float) * copies).sum() / pl.sum("copies")
        return stories.group_by("cell").agg(total=pl.sum("size"), ceiling=pl.sum("size") / copying)

    def shares(self, hits: pl.DataFrame, outcome: str = "agree") -> pl.DataFrame:
        """``count``, ``total``, ``share`` and ``effective`` size where a claim occurs in a cell."""
        hits = hits.select("row", "claim_id", y=pl.col(outcome).cast(float)).filter(pl.col("y") > 0)
        hits = hits.join(self.texts, on="row")
        keys = ["cell", "claim_id"]
        found = self._variance(hits, ["story"]).join(self.totals, on="cell")
        variance = pl.col("variance")
        if self.source:
            # Two-way clustering (Cameron, Gelbach and Miller 2011). Only what accounts add is
            # widened for there being few of them.
            for name, by in (("by_source", [self.source]), ("by_both", [self.source, "story"])):
                found = found.join(
                    self._variance(hits, by).select(*keys, **{name: variance}), on=keys
                )
            found = found.join(self._widening, on="cell")
            variance += (pl.col("by_source") - pl.col("by_both")).clip(0) * pl.col("widening")
        share = pl.col("count") / pl.col("total")
        effective = pl.when((variance > 0) & (share < 1)).then(share * (1 - share) / variance)
        return found.select(
            *keys,
            pl.col("count").cast(pl.Int64),
            "total",
            share=share,
            effective=pl.min_horizontal(effective, "ceiling"),
        )

    @cached_property
    def _widening(self) -> pl.DataFrame:
        """(t / z) squared, with Kish's effective number of sources as degrees of freedom."""
        sizes = self.texts.group_by("cell", self.source).agg(pl.sum("size").cast(float))
        cells = sizes.group_by("cell").agg(kish=pl.sum("size") ** 2 / (pl.col("size") ** 2).sum())
        degrees = np.maximum(cells["kish"].to_numpy() - 1, _FEWEST_DEGREES)
        return cells.select("cell", widening=pl.Series((stdtrit(degrees, 1 - LEVEL / 2) / Z) ** 2))

    def _variance(self, hits: pl.DataFrame, cluster: list[str]) -> pl.DataFrame:
        """The sum of ``w (y - p n)^2 / N^2`` over clusters, with ``w = 1 / (1 - n / N)``.

        The square is multiplied out, so that only clusters that hold a claim are visited for it.
        """
        n, y, w, total = pl.col("n"), pl.col("y"), pl.col("w"), pl.col("total")
        sizes = self.texts.group_by("cell", *cluster).agg(n=pl.sum("size").cast(float))
        sizes = sizes.with_columns(total=n.sum().over("cell"))
        sizes = sizes.with_columns(w=pl.when(n < total).then(1 / (1 - n / total)).otherwise(0))
        cells = sizes.group_by("cell").agg(total.first(), nn=(w * n * n).sum())
        sums = (
            hits.group_by("cell", *cluster, "claim_id")
            .agg(y.sum())
            .join(sizes, on=["cell", *cluster])
            .group_by("cell", "claim_id")
            .agg(count=y.sum(), yy=(w * y * y).sum(), yn=(w * y * n).sum())
            .join(cells, on="cell")
        )
        share = pl.col("count") / total
        spread = pl.col("yy") - 2 * share * pl.col("yn") + share**2 * pl.col("nn")
        return sums.select("cell", "claim_id", "count", variance=spread / total**2)


def divide(texts: pl.DataFrame, by: list[str]) -> tuple[Cells, pl.DataFrame]:
    """The cells that the columns ``by`` make, and a table of their names and totals."""
    names = texts.select(by).unique().sort(by) if by else pl.DataFrame(height=1)
    names = names.with_row_index("cell")
    placed = texts.join(names, on=by) if by else texts.with_columns(cell=pl.lit(0, pl.UInt32))
    source = "group_source" if "group" in by else "source"
    clusters = [name for name in ("story", source) if name in texts.columns]
    cells = Cells(
        placed.select("row", "cell", "size", *clusters), source if source in clusters else None
    )
    return cells, names.join(cells.totals, on="cell")


def with_zeros(grid: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Add ``count``, ``share`` and ``effective`` to each cell and claim of ``grid``."""
    found = found.select("cell", "claim_id", "count", "effective")
    joined = grid.join(found, on=["cell", "claim_id"], how="left", maintain_order="left")
    count = pl.col("count").fill_null(0)
    return joined.with_columns(
        count,
        share=pl.when(pl.col("total") > 0).then(count / pl.col("total")),
        effective=pl.col("effective").fill_null(pl.col("ceiling")),
    )
