"""The likelihood of counts under a Dirichlet prior, and the prior that makes it greatest.

Both depend only on how often each count occurs, so they work from histograms (Wallach 2008).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from claimscope.kernels.compiling import compiled

Prior = NDArray[np.float64]

LEAST_PRIOR = 1e-6
GREATEST_PRIOR = 1e4
_FIXED_POINT_STEPS = 20


class CountHistogram(NamedTuple):
    """Of some multinomial samples, ``category`` had the count ``value`` in ``times`` of them."""

    category: NDArray[np.intp]
    value: NDArray[np.intp]
    times: NDArray[np.int64]
    size: NDArray[np.int64]
    size_times: NDArray[np.intp]

    @classmethod
    def of(cls, counts: NDArray[Any], sizes: NDArray[np.int64], axis: int) -> CountHistogram:
        """Categories run along ``axis`` of ``counts``; ``sizes`` are the samples' totals."""
        starts = np.concatenate([[0], np.cumsum(counts.max(axis=1 - axis), dtype=np.int64)])
        bins = np.zeros(starts[-1] + 1, dtype=np.int64)
        _fill_bins(counts, starts, axis, bins)
        filled = np.flatnonzero(bins)
        category = np.searchsorted(starts, filled) - 1
        size, size_times = np.unique(sizes, return_counts=True)
        return cls(category, filled - starts[category], bins[filled], size, size_times)

    def log_likelihood(self, prior: Prior) -> float:
        cells = gammaln(self.value + prior[self.category]) - gammaln(prior)[self.category]
        samples = gammaln(self.size + prior.sum()) - gammaln(prior.sum())
        return float((self.times * cells).sum() - (self.size_times * samples).sum())

    def fitted_prior(self, prior: Prior, *, keep_shape: bool) -> Prior:
        """Minka's (2000) fixed-point steps. With ``keep_shape``, only the prior's scale moves."""
        for _ in range(_FIXED_POINT_STEPS):
            cells = digamma(self.value + prior[self.category]) - digamma(prior)[self.category]
            samples = digamma(self.size + prior.sum()) - digamma(prior.sum())
            gains = np.bincount(self.category, self.times * cells, minlength=len(prior))
            factor = (gains * prior).sum() / prior.sum() if keep_shape else gains
            prior = prior * factor / (self.size_times * samples).sum()
            prior = np.clip(prior, LEAST_PRIOR, GREATEST_PRIOR)
        return prior


@compiled(nogil=True)
def _fill_bins(
    counts: NDArray[Any], starts: NDArray[np.int64], axis: int, bins: NDArray[np.int64]
) -> None:
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            if counts[row, column]:
                bins[starts[column if axis else row] + counts[row, column]] += 1
