"""Drawing texts and claims to code, each with a known probability that is above zero.

For each claim the texts are ranked and cut into bands. A band is drawn from in proportion to the
standard deviation expected of its codes, which gives the narrowest intervals (Neyman 1934; Zrnic
and Candès 2024).

A text and a claim have one permanent random number, and are in the sample exactly when that is
below their probability. So after several draws, their probability is the largest that it has been.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from claimscope.cache.store import Keys
from claimscope.estimates.intervals import Floats
from claimscope.validation.curves import FLAGGED_BANDS, LEVEL, SLOPE, bend

Bands = NDArray[np.uint8]
Flags = NDArray[np.bool_]

BANDS, UNREACHED = 28, 255
_LEAST_WIDTH = 8
_DRAW_BEND = 0.1
_DRAW_SLOPE = 0.85 * SLOPE  # Too few codes among unlikely texts cost more than too many.
# Parts of a sheet that are spread evenly: over flagged texts, which measure precision, over
# denials, and over all texts, in case the ranking is wrong.
_FOR_FLAGGED, _FOR_DENIALS, _FOR_ALL = 0.1, 0.04, 0.06
_WHOLE = 0.15  # The probability that a drawn article is also read whole.
_ROWS_PER_TEXT = 1.0  # What one text may expect of a sheet, over all the claims.


def random_numbers(articles: Keys, claims: Keys) -> Floats:
    """A number between 0 and 1 for each pair of keys, by the SplitMix64 mixer."""
    mixed = articles ^ claims
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2**52)


def bands_of(scores: NDArray[np.floating], flagged: Flags) -> Bands:
    """Three equal bands of the flagged texts, then bands of the others that double in width."""
    count, rank = int(flagged.sum()), np.arange(len(scores))
    width = max(count / 2, _LEAST_WIDTH)
    others = FLAGGED_BANDS + np.log2(rank[: len(rank) - count] / width + 1)
    bands = np.empty(len(scores), np.uint8)
    bands[np.lexsort((-scores, ~flagged))] = np.r_[
        rank[:count] * FLAGGED_BANDS // (count or 1), others
    ]
    return bands


def band_depths(bands: Sequence[Bands]) -> Floats:
    """[claims, bands]: how far each band lies below the last flagged text, in log odds of rank."""
    sizes = np.array([np.bincount(each, minlength=BANDS)[:BANDS] for each in bands])
    flagged = np.log(sizes[:, :FLAGGED_BANDS].sum(axis=1, keepdims=True) + _LEAST_WIDTH)
    # The matcher's count is only a rough guide to a claim's frequency.
    expected = np.exp(0.7 * flagged + 0.3 * flagged.mean())
    texts = len(bands[0]) + 1
    middles = sizes.cumsum(axis=1) - sizes / 2 + 0.5
    return np.asarray(logit(middles / texts) - logit(np.minimum(expected / texts, 0.75)))


@dataclass(frozen=True)
class Design:
    """``articles``, ``sizes`` and ``long`` have an entry for each text, the rest for each claim."""

    articles: Keys
    sizes: Floats
    long: Flags
    claims: Keys
    bands: Sequence[Bands]
    denials: Sequence[NDArray[np.integer]]  # The texts that the matcher says deny the claim.

    def draw(self, n: int, earlier: pl.DataFrame) -> pl.DataFrame:
        """The rows drawn ``earlier`` and ``n`` more, with their ``probability`` and ``is_new``.

        A row is a ``text``, a ``claim``, and whether the ``whole`` text is read or one passage.
        This is priority sampling (Duffield, Lund and Thorup 2007).
        """
        crowding = np.maximum(n * sum(self._rates()) / _ROWS_PER_TEXT, 1)
        found = []
        for claim, rates in enumerate(self._rates()):
            numbers = random_numbers(self.articles, self.claims[claim])
            for whole in (False, True) if self.long.any() else (False,):
                rate = rates / crowding * (_WHOLE if whole else 1)
                priority = np.where(self.long | (not whole), numbers / rate, np.inf)
                held = earlier.filter(claim=claim, whole=whole)["text"].unique().to_numpy()
                priority[held] = -1
                most = min(len(held) + n, len(priority) - 1)
                text = np.argpartition(priority, most)[: most + 1]
                rows = {"text": text, "rate": rate[text], "priority": priority[text]}
                rows["random_number"] = numbers[text]
                found.append(pl.DataFrame(rows).with_columns(claim=claim, whole=whole))
        ranked = pl.concat(found).filter(pl.col("priority").is_finite())
        ranked = ranked.sort("priority", "claim", "text").with_columns(
            is_new=pl.col("priority") >= 0
        )
        size = n + int((~ranked["is_new"]).sum())
        cut = ranked["priority"][size] if ranked.height > size else np.inf
        return ranked.head(size).select(
            pl.exclude("rate", "priority"), probability=(pl.col("rate") * cut).clip(upper_bound=1)
        )

    def _rates(self) -> Iterator[Floats]:
        """For each claim, its texts' parts of the sheet."""
        expected = expit(LEVEL - _DRAW_SLOPE * bend(band_depths(self.bands), _DRAW_BEND))
        flagged = sum(self.sizes[bands < FLAGGED_BANDS].sum() for bands in self.bands)
        denials = sum(map(len, self.denials))
        for bands, rate, denying in zip(self.bands, expected, self.denials, strict=True):
            doubt = np.sqrt(rate * (1 - rate))[bands] * self.sizes
            own = (1 - _FOR_FLAGGED - _FOR_DENIALS - _FOR_ALL) * doubt / doubt.sum()
            rates = (own + _FOR_ALL * self.sizes / self.sizes.sum()) / len(self.bands)
            rates += _FOR_FLAGGED * (bands < FLAGGED_BANDS) * self.sizes / max(flagged, 1)
            rates[denying] += _FOR_DENIALS / max(denials, 1)
            yield rates
