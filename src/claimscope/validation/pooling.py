"""How far each outlet or group departs from the common rates, from few codes in each.

Each shifts the log odds of truly agreeing by a normal amount. How far they differ is itself
uncertain, so it is averaged over rather than fixed.
"""

import numpy as np
import polars as pl
from scipy.special import log_expit, log_softmax, logit, logsumexp, softmax

# Standard deviations of the shifts, and their prior weights.
_SPREADS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5])
_PRIOR = [30, 2, 1, 1, 0.5, 0.5]
_STEPS = np.linspace(-3.5, 3.5, 71)


def level_shifts(coded: pl.DataFrame, groups: pl.Series) -> pl.DataFrame:
    """Each ``group``'s ``shift`` in log odds, and its posterior variance, the ``doubt``.

    ``coded`` has a ``group``, how far each ``passage`` agreed, and the ``expected`` rate.
    Arrays are [spread, step, group], and a last group stands for all those without codes.
    """
    seen = coded["group"].unique().sort()
    shifts = _SPREADS[:, None, None] * _STEPS[:, None]
    odds = logit(coded["expected"].to_numpy().clip(1e-6, 1 - 1e-6)) + shifts
    true = coded["passage"].to_numpy()
    members = coded["group"].to_numpy()[:, None] == np.array([*seen, None], object)
    weights = (true * log_expit(odds) + (1 - true) * log_expit(-odds)) @ members
    weights += log_softmax(-(_STEPS[:, None] ** 2) / 2)
    spreads = softmax(np.log(_PRIOR) + logsumexp(weights, axis=1).sum(axis=1))
    belief = softmax(weights, axis=1) * spreads[:, None, None]
    mean, square = ((belief * shifts**power).sum(axis=(0, 1)) for power in (1, 2))
    places = groups.replace_strict(seen, range(len(seen)), default=len(seen)).to_numpy()
    return groups.to_frame().with_columns(shift=mean[places], doubt=(square - mean**2)[places])
