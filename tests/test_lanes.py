"""Each operation on lanes against numpy's."""

import numpy as np
import pytest
from numba import njit

from accentor.lanes import exp, full, highest, load, place, store, total


@njit
def everything(x, narrow, out):
    one, other = load(x, (1, 3), 17), load(narrow, (2,), 17)
    store(out, (0, 1), max(one * other - 0.5, full(17, x[0, 0])) + one)
    store(out, (1, 0), exp(one * 20, 6, 10))
    return total(one), highest(one), place(one, highest(one)), place(one, 99.0)


@pytest.mark.parametrize("seed", range(5))
def test_operations(seed):
    rng = np.random.default_rng(seed)
    x, narrow, out = rng.normal(size=(2, 21)), rng.normal(size=20).astype("f4"), np.zeros((2, 19))
    one, other = x[1, 3:20], narrow[2:19]
    assert everything(x, narrow, out) == pytest.approx((one.sum(), one.max(), one.argmax(), 17))
    np.testing.assert_allclose(out[0], [0, *np.maximum(one * other - 0.5, x[0, 0]) + one, 0])
    np.testing.assert_allclose(out[1], [*np.exp(one * 20), 0, 0], rtol=1e-8)
