import numba
import numpy as np
import pytest

from lrsearch.errors import LrsearchError
from lrsearch_lenet.kernels.formulas import formula
from lrsearch_lenet.kernels.target import KINDS, TILES_VARIABLE, registers
from lrsearch_lenet.kernels.transpose import transposer


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", [26, 48])
def test_formulas_match_einsum(kind, columns, monkeypatch):
    monkeypatch.setenv(TILES_VARIABLE, kind)
    sizes = {"y": 6, "o": 7, "i": 3, "n": columns}
    convolve = formula("z[y,o,n] = b[o] + w[o,i] * a[y+i,n]", sizes, lanes="n", tile="yon")
    correlate = formula("dw[o,i] += z[y,o,n] * a[y+i,n]", sizes, lanes="n", tile="oi")

    @numba.njit
    def both(z, dw, b, w, a):
        convolve(z, b, w, a)
        correlate(dw, z, a)

    z, dw, b, w, a = (
        random(6, 7, columns),
        np.ones((7, 3), np.float32),
        random(7),
        random(7, 3),
        random(8, columns),
    )
    both(z, dw, b, w, a)
    windows = np.lib.stride_tricks.sliding_window_view(a, 3, axis=0)
    np.testing.assert_allclose(z, b[:, None] + np.einsum("oi,yni->yon", w, windows), atol=1e-5)
    np.testing.assert_allclose(dw, 1 + np.einsum("yon,yni->oi", z, windows), atol=1e-3)


def test_transposer_handles_sizes_that_8_does_not_divide():
    transpose, matrix, out = transposer(21, 12), random(21, 12), random(12, 21)
    numba.njit(lambda out, matrix: transpose(out, matrix))(out, matrix)
    np.testing.assert_array_equal(out, matrix.T)


def test_an_unknown_kind_of_tiles_is_refused(monkeypatch):
    monkeypatch.setenv(TILES_VARIABLE, "avx51")
    with pytest.raises(LrsearchError, match="Did you mean 'avx512'"):
        registers()
