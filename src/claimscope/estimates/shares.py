"""Shares, and how many independent texts each is worth.

Copies of a story, windows of an article and posts of an account are not independent. A
cluster-robust variance ``V`` turns into an effective size ``p (1 - p) / V`` (Korn and Graubard
1998), on which Wilson's interval is built.
"""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from claimscope.estimates.intervals import LEVEL, Floats, Z

# One viral slogan says little about how far the other claims are copied.
_LARGEST_TYPICAL_STORY = 20
_FEWEST_DEGREES = 2


class Cells:
    """Texts divided by the columns ``by``. ``names`` has a row for each ``cell``.

    Beside its ``total`` stands its ``ceiling``: the effective size allowing for copies alone.
    """

    def __init__(self, texts: pl.DataFrame, by: list[str]) -> None:
        names = texts.select(by).unique().sort(by) if by else pl.DataFrame(height=1)
        names = names.with_row_index("cell")
        placed = texts.join(names, on=by) if by else texts.with_columns(cell=pl.lit(0, pl.UInt32))
        source = "group_source" if "group" in by else "source"
        clusterings = {"story": ["story"]}
        if source in texts.columns:
            clusterings |= {"source": [source], "both": [source, "story"]}
        self._clusters = {
            name: _Clusters(placed, columns, names.height) for name, columns in clusterings.items()
        }
        self.texts = placed.select("row", "cell")
        stories = self._clusters["story"]
        copies = np.bincount(stories.of_text)
        copying = stories.by_cell(copies * copies.clip(max=_LARGEST_TYPICAL_STORY))
        self.names = names.with_columns(
            total=stories.totals.astype(np.int64),
            ceiling=stories.totals * stories.by_cell(copies) / copying.clip(1),
        )

    def shares(self, hits: pl.DataFrame, outcome: str = "agree") -> pl.DataFrame:
        """``count``, ``total``, ``share`` and ``effective`` size where a claim occurs in a cell."""
        hits = hits.select("row", "claim_id", y=pl.col(outcome).cast(float)).filter(pl.col("y") > 0)
        hits = hits.join(self.texts.with_row_index("text"), on="row")
        found, *others = (clusters.variances(hits) for clusters in self._clusters.values())
        variance, cells = found["variance"], found["cell"].to_numpy()
        if others:
            # Two-way clustering (Cameron, Gelbach and Miller 2011). Only what accounts add is
            # widened for there being few of them.
            added = (others[0]["variance"] - others[1]["variance"]).clip(0)
            variance += added * self._clusters["source"].widening()[cells]
        share = pl.col("count") / pl.col("total")
        effective = pl.when((variance > 0) & (share < 1)).then(share * (1 - share) / variance)
        return found.hstack(self.names.select("total", "ceiling")[cells]).select(
            *("cell", "claim_id", pl.col("count").cast(pl.Int64), "total"),
            share=share,
            effective=pl.min_horizontal(effective, "ceiling"),
        )


class _Clusters:
    """One way of grouping each cell's texts, with each cluster's size ``n`` and weight ``w``."""

    def __init__(self, texts: pl.DataFrame, columns: list[str], cells: int) -> None:
        key = cell = texts["cell"].to_numpy().astype(np.int64)
        for values in (texts[name].to_numpy() for name in columns):
            key = np.unique(key * (int(values.max(initial=0)) + 1) + values, return_inverse=True)[1]
        self.of_text, self._cells = key, cells
        self.n = np.bincount(key, texts["size"].to_numpy())
        self.cell = np.zeros(len(self.n), np.int64)
        self.cell[key] = cell
        self.totals = self.by_cell(self.n)
        rest = 1 - self.n / self.totals[self.cell]
        self.w = 1 / np.where(rest > 0, rest, np.inf)

    def by_cell(self, values: np.ndarray) -> Floats:
        return np.bincount(self.cell, values, self._cells).astype(float)

    def widening(self) -> Floats:
        """(t / z) squared, with Kish's effective number of clusters for the degrees of freedom."""
        degrees = np.maximum(self.totals**2 / self.by_cell(self.n**2) - 1, _FEWEST_DEGREES)
        return np.asarray((stdtrit(degrees, 1 - LEVEL / 2) / Z) ** 2)

    def variances(self, hits: pl.DataFrame) -> pl.DataFrame:
        """The sum of ``w (y - p n)^2 / N^2`` over clusters, with ``w = 1 / (1 - n / N)``.

        The square is multiplied out, so that only clusters that hold a claim are visited for it.
        """
        hits = hits.with_columns(cluster=self.of_text[hits["text"].to_numpy()])
        held = hits.group_by("cluster", "claim_id").agg(pl.sum("y"))
        at, y = held["cluster"].to_numpy(), held["y"].to_numpy()
        terms = held.select(
            "claim_id",
            cell=self.cell[at],
            count=y,
            yy=self.w[at] * y * y,
            yn=self.w[at] * y * self.n[at],
        )
        sums = terms.group_by("cell", "claim_id").sum().sort("cell", "claim_id")
        cells = sums["cell"].to_numpy()
        share = sums["count"] / self.totals[cells]
        spread = (
            sums["yy"] - 2 * share * sums["yn"] + share**2 * self.by_cell(self.w * self.n**2)[cells]
        )
        return sums.select(
            pl.col("cell").cast(pl.UInt32),
            "claim_id",
            "count",
            variance=spread / self.totals[cells] ** 2,
        )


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
