"""The convolutions' dense gradients. `d` before a name is the loss's gradient with respect to it."""

from lrsearch_lenet.fused.layout import GROUP, PIXEL
from lrsearch_lenet.kernels.formulas import formula

# Two rows of output at a time, which is one row of pooling: they are still in the cache when it comes.
_FIRST = {"y": 2, "x": 28, "o": 6, "i": 5, "j": 5, "n": GROUP}
_SECOND = {"y": 2, "x": 10, "o": 16, "i": 5, "j": 5, "c": 6, "n": GROUP}
_PADDED = {"c": PIXEL}

conv1_dw = formula("dw[o,i,j] += dz[y,x,o,n] * image[y+i,x+j,n]", _FIRST, lanes="n", tile="oj")
conv1_db = formula("db[o] += dz[y,x,o,n]", _FIRST, lanes="n", tile="o")

conv2_dw = formula(
    "dw[o,i,j,c] += dz[y,x,o,n] * a[y+i,x+j,c,n]", _SECOND, lanes="n", tile="oc", padded=_PADDED
)
conv2_db = formula("db[o] += dz[y,x,o,n]", _SECOND, lanes="n", tile="o")
conv2_da = formula(
    "da[y+i,x+j,c,n] += w[o,i,j,c] * dz[y,x,o,n]", _SECOND, lanes="n", tile="xcn", padded=_PADDED
)
