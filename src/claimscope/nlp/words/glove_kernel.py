"""AdaGrad on f(X) (w·w' + b + b' - log X)², one tile of cells at a time.

A word's state is one row of four parts, each padded to whole vectors:

    [w, b, 1]   [w', 1, b']   the sums of squared steps for each of those

The dot product of the first two parts thus includes both biases. The ones never move, because
their sums start enormous. A cell stands for X[i, j] and X[j, i]. Those touch different parts, so
both are worked on side by side, and one hides the latency of the other.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from claimscope.kernels.compiling import compiled
from claimscope.kernels.simd import LANES, load, prefetch, rough_inverse_root, spread, store, total

# Unsigned indices spare Numba's test for a negative one.
_ZERO, _STEP, _LOOK_AHEAD = np.uint64(0), np.uint64(LANES), np.uint64(3)


@njit(inline="always")
def _stepped(value: Any, squares: Any, step: Any) -> tuple[Any, Any]:
    squares = squares + step * step
    return value - step * rough_inverse_root(squares), squares


@compiled(nogil=True, error_model="numpy")
def train_cells(
    rows: NDArray[np.float32], columns: NDArray[np.float32], cells: NDArray[Any], rate: float
) -> float:
    """Update the states of two blocks of words, which may be one. Gives the error before that."""
    whole = np.uint64(rows.shape[1])
    width = whole >> np.uint64(2)
    squares = width + width
    last = np.uint64(len(cells) - 1)
    loss, fetched = 0.0, cells[0].row
    for number in range(np.uint64(len(cells))):
        cell, coming = cells[number], cells[min(number + _LOOK_AHEAD, last)]
        i, j = cell.row, cell.column
        for lane in range(_ZERO, whole, _STEP):
            prefetch(columns, coming.column, lane)
        if coming.row != fetched:  # Cells come row by row.
            fetched = coming.row
            for lane in range(_ZERO, whole, _STEP):
                prefetch(rows, fetched, lane)
        forth = back = spread(0)
        for word in range(_ZERO, width, _STEP):
            context = word + width
            forth = forth + load(rows, i, word) * load(columns, j, context)
            back = back + load(columns, j, word) * load(rows, i, context)
        forth_error, back_error = total(forth) - cell.target, total(back) - cell.target
        loss += cell.weight * (forth_error * forth_error + back_error * back_error)
        scale = np.float32(rate) * cell.weight
        forth, back = spread(scale * forth_error), spread(scale * back_error)
        for word in range(_ZERO, width, _STEP):
            context = word + width
            # All is read before any is written, so that X[i, i] is one update and not two.
            w_i, c_i = load(rows, i, word), load(rows, i, context)
            w_j, c_j = load(columns, j, word), load(columns, j, context)
            new_w_i = _stepped(w_i, load(rows, i, word + squares), forth * c_j)
            new_c_j = _stepped(c_j, load(columns, j, context + squares), forth * w_i)
            new_w_j = _stepped(w_j, load(columns, j, word + squares), back * c_i)
            new_c_i = _stepped(c_i, load(rows, i, context + squares), back * w_j)
            _put(rows, i, word, squares, new_w_i)
            _put(columns, j, context, squares, new_c_j)
            _put(columns, j, word, squares, new_w_j)
            _put(rows, i, context, squares, new_c_i)
    return loss


@njit(inline="always")
def _put(states: NDArray[np.float32], slot: Any, lane: Any, squares: Any, new: Any) -> None:
    store(states, slot, lane, new[0])
    store(states, slot, lane + squares, new[1])
