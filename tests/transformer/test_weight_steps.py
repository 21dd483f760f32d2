import numpy as np
import pytest

from claimscope.transformer.weight_steps import as_packed_steps, as_steps, stored_change


# Max (1960) gives 0.0115 as the least squared error of 16 even levels on a normal variable.
@pytest.mark.parametrize(("store", "error"), [(as_steps, 0.0012), (as_packed_steps, 0.012)])
def test_a_change_comes_back_within_its_rounding(store, error):
    random = np.random.default_rng(0)
    scales = np.geomspace(1e-5, 1, 200)[:, None]
    change = (random.normal(size=(200, 384)) * scales).astype(np.float32)
    restored = stored_change("layer", store("layer", change))
    assert np.mean(((restored - change) / scales) ** 2) < error
    assert stored_change("other", store("layer", change)) is None
