"""Mean topic shares by group and period."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtrit

from claimscope.estimates.options import MAX_ROWS
from claimscope.estimates.periods import calendar, choose_periods, period_label, period_start
from claimscope.progress import log
from claimscope.study.schema import ALL, NO_GROUP, UNDATED

_BLOCK_CELLS = 1 << 22


def share_table(
    documents: pl.DataFrame, shares: NDArray[np.float32], period: str
) -> pl.DataFrame | None:
    """A row for each group, period and topic; or None if there are neither groups nor dates."""
    absent = {"group": pl.String(), "date": pl.Datetime()}
    used = (
        documents.select(pl.selectors.by_name("reason", *absent, require_all=False))
        .with_columns(pl.lit(None, t).alias(n) for n, t in absent.items() if n not in documents)
        .with_row_index("row")
        .filter(pl.col("reason").is_null())
    )
    has_groups, has_dates = (used[name].is_not_null().any() for name in absent)
    if not has_groups and not has_dates:
        return None
    period = choose_periods(used["date"])[0] if period == "auto" else period
    periods = calendar(used["date"].dt.date(), period)
    used = used.select(
        "row",
        pl.col("group").fill_null(NO_GROUP),
        period=period_label(period_start(pl.col("date"), period), period).fill_null(UNDATED),
    )

    divisions = [_cells(used)]
    if has_dates:
        listed = periods.select(group=pl.lit(ALL), period="period")
        by_period = _cells(used, "period")
        divisions.append(by_period.join(listed, ["group", "period"], "full", coalesce=True))
    for by in [["group"], ["group", "period"]][: has_groups * (1 + has_dates)]:
        cells = _cells(used, *by)
        if cells.height * shares.shape[1] > MAX_ROWS:
            log.warning(f"Shares by {' and '.join(by)} would pass {MAX_ROWS:,} rows; left out.")
        else:
            divisions.append(cells)
    cells = (
        pl.concat(divisions)
        .with_columns(pl.col("row").fill_null([]))
        .join(periods, "period", "left")
        .sort(
            pl.col("group") != ALL,
            "group",
            pl.col("period") != ALL,
            "period_start",
            nulls_last=True,
        )
    )
    topics = pl.DataFrame({"topic": np.arange(1, shares.shape[1] + 1, dtype=np.int32)})
    named = cells.select(pl.exclude("row"), documents=pl.col("row").list.len())
    rows = named.join(topics, how="cross", maintain_order="left_right")
    return rows.hstack(_means(cells["row"], shares))


def _cells(used: pl.DataFrame, *by: str) -> pl.DataFrame:
    pooled = {name: pl.lit(ALL) for name in ("group", "period") if name not in by}
    return used.with_columns(**pooled).group_by("group", "period").agg("row")


def _means(members: pl.Series, shares: NDArray[np.float32]) -> pl.DataFrame:
    """Each cell's mean share of each topic, with Student's 95% limits."""
    sizes = members.list.len().to_numpy().astype(np.int64)
    rows = members.explode(empty_as_null=False).to_numpy()
    layout = (np.ones(len(rows)), rows, np.concatenate([[0], np.cumsum(sizes)]))
    holds = csr_array(layout, (len(sizes), len(shares))).tocsc()
    sums, squares = np.zeros((2, len(sizes), shares.shape[1]))
    step = max(_BLOCK_CELLS // shares.shape[1], 1)
    for start in range(0, len(shares), step):
        part, block = holds[:, start : start + step], shares[start : start + step].astype(float)
        sums += part @ block
        squares += part @ (block * block)
    size = sizes[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums / size
        margin = stdtrit(size - 1, 0.975) * np.sqrt(
            np.maximum(squares / size - mean**2, 0) / (size - 1)
        )
    columns = {"share": mean, "share_low": mean - margin, "share_high": mean + margin}
    return pl.DataFrame({n: v.clip(0, 1).ravel() for n, v in columns.items()}, nan_to_null=True)
