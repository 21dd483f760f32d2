"""Each operation of ``simd`` beside plain NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.kernels import simd
from claimscope.kernels.compiling import compiled
from claimscope.kernels.simd import LANES, load, spread, store
from claimscope.kernels.trust import require_close


@compiled()
def _operate(floats: NDArray[Any], counts: NDArray[Any], out: NDArray[Any]) -> None:
    simd.prefetch(floats, 1, 0)
    a, b = load(floats, 0, 1), load(floats, 1, LANES)
    fewer = simd.count_at_most(a, b)
    store(out, 0, 0, (a + b) * a / b - load(counts, 0, 3))
    store(out, 1, 0, max(a, b) - min(a, b))
    store(out, 2, 0, simd.running_sum(a) + spread(simd.total(b)))
    store(out, 3, 0, spread(simd.choose(fewer > 0, fewer, -fewer)))
    store(out, 4, 0, simd.rough_inverse_root(a))


def vector_operations() -> None:
    random = np.random.default_rng(0)
    floats = random.uniform(0.1, 9, (2, 2 * LANES)).astype(np.float32)
    a, b = floats[0, 1 : LANES + 1], floats[1, LANES:]
    for kind in (np.uint16, np.int32):
        counts: NDArray[Any] = random.integers(0, 2**16, (1, 2 * LANES)).astype(kind)
        out = np.zeros((5, LANES), np.float32)
        _operate(floats, counts, out)
        mixed = (a + b) * a / b - counts[0, 3 : LANES + 3]
        expected = mixed, abs(a - b), a.cumsum() + b.sum(), np.full(LANES, (a <= b).sum())
        require_close(out[:4], np.stack(expected), "vector arithmetic", 1e-5)
        require_close(out[4] * np.sqrt(a), np.ones(LANES), "the inverse root", 0.02)
