"""Shares corrected for the matcher's errors.

A coded text counts as it was coded, and any other at the rate of its claim and band. An article
agrees if the passage that would be shown does or, failing that, if the whole of it does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import logit

from claimscope.estimates.intervals import Floats, interval_columns
from claimscope.estimates.shares import Cells
from claimscope.validation.curves import LEVEL, SIMULATIONS, SLOPE, simulate_rates
from claimscope.validation.pooling import level_shifts
from claimscope.validation.priority_sampling import BANDS, UNREACHED, Bands, Flags, band_depths

LEAST_REACH = 0.95
# Each band has three rates: that a passage agrees, that an article does, and that its rest does.
_PASSAGE, _ARTICLE, _REST = 0, BANDS, 2 * BANDS
_KINDS = 3 * BANDS
# Few codes bear on the rest, so this matters: at the passages' own level, totals ran high.
_REST_LEVEL = LEVEL - 1


class Values(NamedTuple):
    """For one claim, text ``t`` agrees with probability ``known[t] + open[t] * rate[kind[t]]``."""

    known: Floats
    open: Floats
    kind: np.ndarray
    rates: Floats  # [kinds, simulations]


@dataclass
class TrueCounts:
    """What a sample says of the texts, or for each claim of those ``among`` them.

    ``texts`` has a ``size`` and ``long``. ``coded`` has a ``text``, a ``claim`` (a position in
    ``bands``), how far its ``passage`` and ``whole`` agree, and the ``passage_weight`` and
    ``whole_weight`` of those codes.
    """

    texts: pl.DataFrame
    bands: list[Bands]
    coded: pl.DataFrame
    among: list[Flags] | None = None

    def values(self) -> Iterator[Values]:
        long = self.texts["long"].to_numpy()
        for claim, bands in enumerate(self.bands):
            counted = (bands != UNREACHED) & (self.among[claim] if self.among else True)
            known, open_ = np.zeros(len(bands)), counted.astype(float)
            kind = np.minimum(bands, BANDS - 1) + np.where(long, _ARTICLE, _PASSAGE)
            coded = self._coded.filter(claim=claim)
            text = coded["text"].to_numpy()
            known[text] = coded.select(pl.max_horizontal("passage", "whole")).to_series()
            open_[text] = (1 - known[text]) * long[text] * coded["whole"].is_null().to_numpy()
            kind[text] = bands[text] + _REST
            passage, rest = (rates[claim] for rates in self._rates)
            yield Values(
                known, open_, kind, np.vstack([passage, passage + (1 - passage) * rest, rest])
            )

    def total(self) -> Floats:
        """Simulations of the number of texts that truly agree, over all the claims."""
        size, total = self.texts["size"].to_numpy(), np.zeros(SIMULATIONS)
        for known, open_, kind, rates in self.values():
            total += size @ known + np.bincount(kind, size * open_, _KINDS) @ rates
        return total

    def expected(self) -> pl.DataFrame:
        """The coded passages, with the rate that was ``expected`` of them, and that of the rest."""
        claim, band = (self._coded[name].to_numpy() for name in ("claim", "band"))
        passage, rest = (rates.mean(axis=2)[claim, band] for rates in self._rates)
        return self._coded.with_columns(expected=passage, rest=rest).drop_nulls("passage")

    @cached_property
    def _coded(self) -> pl.DataFrame:
        places = self.coded.select("claim", "text").rows()
        band = pl.Series([self.bands[claim][text] for claim, text in places], dtype=pl.UInt8)
        kept = [self.among[claim][text] if self.among else True for claim, text in places]
        coded = self.coded.with_columns(band=band).join(
            self.texts, on="text", maintain_order="left"
        )
        return coded.filter(pl.Series(kept, dtype=pl.Boolean), pl.col("band") != UNREACHED)

    @cached_property
    def _rates(self) -> tuple[Floats, Floats]:
        depths = band_depths(self.bands)
        passage = simulate_rates(depths, *self._effective_counts(self._coded, "passage"))
        if not self.texts["long"].any():
            return passage, np.broadcast_to(0.0, passage.shape)
        counts = self._effective_counts(self._coded.filter(pl.col("passage") < 1), "whole")
        # The rest of an article follows its best passage, at lower odds now that that has failed.
        depths = -logit(passage.mean(axis=2).clip(1e-6, 0.5)) / SLOPE
        return passage, simulate_rates(depths, *counts, seed=1, level=_REST_LEVEL)

    def _effective_counts(self, coded: pl.DataFrame, code: str) -> tuple[Floats, Floats]:
        """Each band's weighted mean, as true codes out of Kish's effective number."""
        # A code's own text is counted as it is, so the code stands only for the others.
        weight = pl.col("size") * (pl.col(f"{code}_weight") - 1).clip(1e-3)
        cells = (
            coded.drop_nulls(code)
            .group_by("claim", "band")
            .agg(
                rate=(weight * pl.col(code)).sum() / weight.sum(),
                codes=weight.sum() ** 2 / (weight**2).sum(),
            )
        )
        rates, codes = np.zeros((2, len(self.bands), BANDS))
        at = cells["claim"].to_numpy(), cells["band"].to_numpy()
        rates[at], codes[at] = cells["rate"], cells["codes"]
        return rates * codes, codes


@dataclass
class Correction:
    """Called on rows with a ``cell`` and ``claim_id``, it adds their corrected shares.

    ``rows`` has each counted ``row``, its ``text`` and its ``group``. ``agreeing`` has each ``row``
    that is counted for a ``claim_id``, and its ``passages`` beyond one if those are the unit.
    """

    counts: TrueCounts
    claim_ids: list[int]
    rows: pl.DataFrame
    agreeing: pl.DataFrame
    whole_corpus: list[bool]  # For each claim, whether its draw could take any text.
    withheld: Sequence[int] = ()  # The claims that are left uncorrected.

    def __call__(self, rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
        joined = rows.join(
            self._sums(cells), on=["cell", "claim_id"], how="left", maintain_order="left"
        )
        total, odds = pl.col("total"), pl.lit(1.0)
        doubt = pl.lit(0.0)
        if "group" in cells.names.columns:
            joined = joined.join(self._shifts, on="group", how="left", maintain_order="left")
            odds, doubt = pl.col("shift").fill_null(0).exp(), pl.col("doubt").fill_null(0)
        # A shift in log odds moves a sum of rates less, the nearer they are to 1.
        typical = (pl.col("squares") / pl.col("open")).fill_nan(0)
        factor = odds / (1 + typical * (odds - 1))
        share = ((pl.col("known") + factor * pl.col("open")) / total).clip(0, 1)
        of_rates = pl.col("variance") + doubt * ((1 - typical) * pl.col("open")) ** 2
        # The first is the variance of the underlying share, the second that of these very texts.
        squares = (pl.col("known") + pl.col("squares")) / total
        of_texts = pl.max_horizontal(squares - share**2, share - squares) / pl.col("effective")
        variance = of_rates * (factor / total) ** 2 + of_texts
        size = pl.when(variance > 0, share < 1).then(share * (1 - share) / variance)
        joined = joined.with_columns(
            corrected_share=share, corrected_size=size.otherwise("effective")
        )
        joined = joined.with_columns(
            interval_columns(pl.col("corrected_share"), pl.col("corrected_size"), "corrected")
        )
        return joined.select(*rows.columns, "^corrected_.*$")

    def of_whole_corpus(self, rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
        """As a call, but empty for the claims whose draw could take only some texts."""
        whole = pl.col("claim_id").is_in(list(compress(self.claim_ids, self.whole_corpus)))
        return self(rows, cells).with_columns(pl.when(whole).then(pl.col("^corrected_.*$")))

    def _sums(self, cells: Cells) -> pl.DataFrame:
        """The texts ``known`` to agree, and the mean and ``variance`` of the ``open`` ones."""
        placed, size = cells.texts.join(self.rows, on="row").sort("row"), cells.names.height
        cell, text = (placed[name].to_numpy().astype(np.int64) for name in ("cell", "text"))
        agreeing = self.agreeing.join(placed, on="row")
        found = []
        for claim, (known, open_, kind, rates) in enumerate(self.counts.values()):
            bands, counted = (
                self.counts.bands[claim],
                agreeing.filter(claim_id=self.claim_ids[claim]),
            )
            counted_in = counted["cell"].to_numpy().astype(np.int64)
            counted_bands = bands[counted["text"].to_numpy()]
            amounts = np.bincount(cell * _KINDS + kind[text], open_[text], size * _KINDS)
            amounts = amounts.reshape(size, _KINDS)
            band = np.minimum(counted_bands, BANDS - 1)
            np.add.at(amounts, (counted_in, band), counted["passages"].to_numpy())
            sums = {
                "cell": cells.names["cell"],
                "known": np.bincount(cell, known[text], size),
                "open": amounts @ rates.mean(axis=1),
                "squares": amounts @ (rates**2).mean(axis=1),
                "variance": ((amounts @ np.cov(rates)) * amounts).sum(axis=1),
            }
            # A text that no draw could take counts as not agreeing, so there must be few of them.
            reached = _mostly_reached(counted_in, counted_bands, size)
            if self.whole_corpus[claim]:
                reached &= _mostly_reached(cell, bands[text], size)
            table = pl.DataFrame(sums).filter(reached)
            found.append(table.with_columns(claim_id=pl.lit(self.claim_ids[claim], pl.Int32)))
        return pl.concat(found).filter(~pl.col("claim_id").is_in(self.withheld))

    @cached_property
    def _shifts(self) -> pl.DataFrame:
        coded = self.counts.expected().join(self.rows.select("row", "group"), on="row")
        return level_shifts(coded, self.rows["group"].unique().sort())


def _mostly_reached(cell: np.ndarray, bands: Bands, size: int) -> Flags:
    unreached = np.bincount(cell, bands == UNREACHED, size)
    return unreached <= (1 - LEAST_REACH) * np.bincount(cell, minlength=size)


def uncorrected(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    """The same columns, empty, for when there are codes but none that can be used."""
    names = ("share", "size", "low", "high")
    return rows.with_columns(pl.lit(None, pl.Float64).alias(f"corrected_{name}") for name in names)
