"""The tables that summarise scored mentions."""

from collections.abc import Iterator, Mapping

import polars as pl

from claimscope.corpus.columns import find_column
from claimscope.corpus.roles import usual_column
from claimscope.estimates.intervals import q_values
from claimscope.estimates.periods import DAYS, choose_periods, period_label, period_start
from claimscope.nlp.framing.metaphor_scores import CONTROL
from claimscope.nlp.framing.options import ComparisonOptions
from claimscope.nlp.framing.permutation import compare_groups, trend

_MENTIONS_IN_A_PERIOD = 200


def unit_column(about: pl.DataFrame, asked: str | None, roles: Mapping[str, str]) -> str:
    """The column asked for; else the authors, if there are several to a group; else ``id``."""
    if asked is not None:
        renamed = {name: role for role, name in roles.items() if name not in about.columns}
        return str(
            find_column(about.columns, renamed.get(asked, asked), required=True, where="The input")
        )
    for name in usual_column(about, "group", ["id", "date", "group"]):
        if about[name].n_unique() >= 4 * about["group"].n_unique():
            return name
    return "id"


class Comparisons:
    def __init__(
        self,
        mentions: pl.DataFrame,
        categories: list[str],
        units: pl.Series,
        options: ComparisonOptions,
    ) -> None:
        self._mentions, self._categories, self._options = mentions, categories, options
        # Numbered, so that no category's name can clash with a working column's.
        self._values = [str(number) for number in range(len(categories))]
        scores = (mentions[name].alias(n) for n, name in zip(self._values, categories, strict=True))
        period = options.period or _period_for(mentions["date"])
        start = period_start(pl.col("date"), period)
        self._scores = mentions.select(
            *scores,
            "group",
            unit=units,
            period=period_label(start, period),
            year=start.cast(pl.Int32) / 365.25,
        ).drop_nulls(self._values)

    def top(self) -> pl.DataFrame:
        """Each category's highest passages, without repeats."""
        shown = self._mentions.select("id", "mention", "passage", "date", "group")
        return pl.concat(
            self._mentions.select(category=pl.lit(name), probability=self._mentions[name])
            .hstack(shown)
            .drop_nulls("probability")
            .sort("probability", "passage", descending=[True, False], maintain_order=True)
            .unique("passage", keep="first", maintain_order=True)
            .head(self._options.top)
            for name in self._categories
        )

    def groups(self) -> pl.DataFrame:
        """Each group against the others."""
        return self._finished(self._compare(self._scores, "group"))

    def periods(self) -> pl.DataFrame:
        """Each period against the others; then, within each period, each group against the rest."""
        whole = self._compare(self._scores, "period")
        parts = [whole.insert_column(2, pl.lit(None, pl.String).alias("group"))]
        for period, scores in self._parts("period") if self._has_groups else ():
            compared = self._compare(scores, "group")
            parts.append(compared.insert_column(1, pl.lit(period).alias("period")))
        return self._finished(pl.concat(parts, how="vertical_relaxed"))

    def trends(self) -> pl.DataFrame:
        """The change per year: in all texts, then in each group."""
        options = self._options
        parts = [(None, self._scores), *(self._parts("group") if self._has_groups else ())]
        tables = (
            trend(scores, self._values, "year", "unit", options.permutations, options.seed)
            .insert_column(1, pl.lit(group, pl.String).alias("group"))
            .rename({"slope": "change_per_year"})
            for group, scores in parts
        )
        return self._finished(pl.concat(tables).filter(pl.col("mentions") > 0))

    @property
    def _has_groups(self) -> bool:
        return self._scores["group"].drop_nulls().n_unique() > 1

    def _parts(self, by: str) -> Iterator[tuple[str, pl.DataFrame]]:
        for scores in self._scores.drop_nulls(by).sort(by).partition_by(by):
            yield scores[by][0], scores

    def _compare(self, scores: pl.DataFrame, by: str) -> pl.DataFrame:
        options = self._options
        table = compare_groups(scores, self._values, by, "unit", options.permutations, options.seed)
        names = dict(zip(self._categories, self._values, strict=True))
        control = pl.col("ratio").filter(pl.col("category") == names.get(CONTROL, "")).first()
        return table.with_columns(over_control=(pl.col("ratio") / control).over(by)).select(
            pl.exclude("p"), "p"
        )

    def _finished(self, table: pl.DataFrame) -> pl.DataFrame:
        category = pl.col("category").cast(pl.Int32)
        return table.sort(category, maintain_order=True).with_columns(
            category=pl.lit(pl.Series(self._categories)).gather(category), q=q_values(pl.col("p"))
        )


def _period_for(dates: pl.Series) -> str:
    """The shortest period that suits the dates and holds enough mentions, as scores are skewed."""
    days = dates.drop_nulls().to_frame("date")
    suitable = [name for name in DAYS if DAYS[name] >= DAYS[choose_periods(dates)[0]]]
    for name in suitable:
        periods = days.select(period_start(pl.col("date"), name)).n_unique()
        if len(days) >= _MENTIONS_IN_A_PERIOD * periods or periods <= 6:
            return name
    return "year"
