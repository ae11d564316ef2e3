import numba
import numpy as np
from scipy.special import expit

from lrsearch_lenet.kernels.activations import TINY, sigmoid
from lrsearch_lenet.kernels.vectors import WIDTH, load, store


@numba.njit
def apply_sigmoid(values):
    for at in range(0, values.size, WIDTH):
        store(values, at, sigmoid(load(values, at)))


def test_sigmoid_is_accurate_everywhere_and_passes_nan_on():
    values = np.array([*np.linspace(-100, 100, 100 * WIDTH - 3), -np.inf, np.inf, np.nan], np.float32)
    expected = expit(values.astype(np.float64))
    apply_sigmoid(values)
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=2 * TINY, equal_nan=True)
