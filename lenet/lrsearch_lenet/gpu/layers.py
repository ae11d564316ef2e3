"""A layer's three matrix products. Each kernel serves every layer, and the grid's second axis is the slot.

The last axis of every activation is the image, `n`, and is `width` long. `k` is a column of the layer's
matrix and `m` a row: place `q` in the pool, then channel `o`. No two programs write to one address, so
a run's result does not depend on the order in which they run, or on the size of the pack.
"""

import triton
import triton.language as tl


@triton.jit
def forward(
    outputs: tl.tensor,  # (slots, o × windows + 2, n)
    slopes: tl.tensor,  # (slots, q, o × windows, n): d output / d z, or None to predict
    inputs: tl.tensor,  # (slots, inputs + 2, n)
    matrices: tl.tensor,  # (slots, m, k)
    patches: tl.tensor,  # (windows, k)
    input_stride: tl.tensor,
    matrix_stride: tl.tensor,
    width: tl.tensor,
    WINDOWS: tl.constexpr,
    POOL: tl.constexpr,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    USED_COLUMNS: tl.constexpr,
    ACTIVATION: tl.constexpr,
    IMAGES: tl.constexpr,
    STEP: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    """z[n,m] = inputs[patches[window,k],n] × matrix[m,k], then the activation and the pool."""
    slot, window = tl.program_id(1).to(tl.int64), tl.program_id(0) % WINDOWS
    n = tl.program_id(0) // WINDOWS * IMAGES + tl.arange(0, IMAGES)
    m = tl.arange(0, ROWS)
    inputs += slot * input_stride
    matrices += slot * matrix_stride

    z = tl.zeros((IMAGES, ROWS), tl.float32)
    for start in range(0, USED_COLUMNS, STEP):
        k = start + tl.arange(0, STEP)
        patch = tl.load(inputs + tl.load(patches + window * COLUMNS + k)[None, :] * width + n[:, None])
        z = tl.dot(patch, tl.load(matrices + m[None, :] * COLUMNS + k[:, None]), z, PRECISION)

    z = tl.reshape(z, (IMAGES, POOL, ROWS // POOL))
    q, o = tl.arange(0, POOL)[None, :, None], tl.arange(0, ROWS // POOL)[None, None, :]
    pooled, slope = _activate_and_pool(z, q, ACTIVATION, POOL)
    size: tl.constexpr = CHANNELS * WINDOWS
    at = (o * WINDOWS + window) * width + n[:, None, None]
    tl.store(outputs + slot * (size + 2) * width + at, pooled, o < CHANNELS)
    if slopes is not None:
        slopes += slot * POOL * size * width
        tl.store(slopes + q * size * width + at, slope.to(slopes.dtype.element_ty), o < CHANNELS)


@triton.jit
def _activate_and_pool(
    z: tl.tensor, q: tl.tensor, ACTIVATION: tl.constexpr, POOL: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """The pooled activation (n, 1, o), and its derivative with respect to each z (n, q, o)."""
    if ACTIVATION == "sigmoid":
        shares = tl.sigmoid(z) / POOL
        slope = shares * (1 - shares * POOL)
    elif ACTIVATION == "relu":
        # As in torch, the first of a tie wins. Multiplying passes on NaN, which a maximum would drop.
        winner = tl.min(tl.where(z == tl.max(z, 1, keep_dims=True), q, POOL), 1, keep_dims=True)
        slope = ((q == winner) & (z > 0)).to(tl.float32)
        shares = z * slope
    else:
        shares, slope = z, z
    return tl.sum(shares, 1, keep_dims=True), slope


@triton.jit
def matrix_gradient(
    partial_sums: tl.tensor,  # (slots, parts, m, k)
    deltas: tl.tensor,  # (slots, q, o × windows, n): d loss / d z
    inputs: tl.tensor,
    patches: tl.tensor,
    input_stride: tl.tensor,
    width: tl.tensor,
    WINDOWS: tl.constexpr,
    POOL: tl.constexpr,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    PARTS: tl.constexpr,
    TILE: tl.constexpr,
    STEP: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    """partial_sums[part,m,k] = inputs[patches[window,k],n] × deltas[m,window,n], over the part's windows."""
    slot, part = tl.program_id(1).to(tl.int64), tl.program_id(0) // (COLUMNS // TILE)
    k = tl.program_id(0) % (COLUMNS // TILE) * TILE + tl.arange(0, TILE)
    m = tl.arange(0, ROWS)
    first_row, real = _delta_rows(m, WINDOWS, POOL, CHANNELS, ROWS)
    inputs += slot * input_stride
    deltas += slot * POOL * CHANNELS * WINDOWS * width

    total = tl.zeros((TILE, ROWS), tl.float32)
    share: tl.constexpr = WINDOWS // PARTS
    for step in range(share * (width // STEP)):
        window, n = part * share + step % share, step // share * STEP + tl.arange(0, STEP)
        patch = tl.load(inputs + tl.load(patches + window * COLUMNS + k)[:, None] * width + n[None, :])
        delta = tl.load(deltas + (first_row + window)[None, :] * width + n[:, None], real[None, :], 0.0)
        total = tl.dot(patch, delta, total, PRECISION)
    tl.store(partial_sums + ((slot * PARTS + part) * ROWS + m[None, :]) * COLUMNS + k[:, None], total)


@triton.jit
def input_gradient(
    earlier_deltas: tl.tensor,  # (slots, q, inputs, n), of the layer before
    earlier_slopes: tl.tensor,
    deltas: tl.tensor,
    matrices: tl.tensor,
    pieces: tl.tensor,  # these three are `Layer.overlaps`
    starts: tl.tensor,
    uses: tl.tensor,
    matrix_stride: tl.tensor,
    width: tl.tensor,
    WINDOWS: tl.constexpr,
    POOL: tl.constexpr,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    INPUTS: tl.constexpr,
    EARLIER_POOL: tl.constexpr,
    PIECES: tl.constexpr,
    PIECE: tl.constexpr,
    TILE: tl.constexpr,
    IMAGES: tl.constexpr,
    STEP: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    """One piece of d loss / d inputs[k,n] = deltas[m,window,n] × matrix[m,k], times the earlier slopes."""
    slot, piece = tl.program_id(1).to(tl.int64), tl.program_id(0) % PIECES
    n = tl.program_id(0) // PIECES * IMAGES + tl.arange(0, IMAGES)
    within = tl.arange(0, TILE)
    matrices += slot * matrix_stride
    deltas += slot * POOL * CHANNELS * WINDOWS * width

    total = tl.zeros((IMAGES, TILE), tl.float32)
    steps: tl.constexpr = ROWS // STEP
    for step in range(tl.load(starts + piece) * steps, tl.load(starts + piece + 1) * steps):
        use, m = uses + step // steps * 2, step % steps * STEP + tl.arange(0, STEP)
        window, k = tl.load(use), tl.multiple_of(tl.load(use + 1), 4) + within
        first_row, real = _delta_rows(m, WINDOWS, POOL, CHANNELS, ROWS)
        delta = tl.load(deltas + (first_row + window)[None, :] * width + n[:, None], real[None, :], 0.0)
        total = tl.dot(delta, tl.load(matrices + m[:, None] * COLUMNS + k[None, :]), total, PRECISION)

    members = tl.load(pieces + piece * PIECE + within, within < PIECE, INPUTS)[None, :]
    for q in tl.static_range(EARLIER_POOL):
        at = ((slot * EARLIER_POOL + q) * INPUTS + members) * width + n[:, None]
        slope = tl.load(earlier_slopes + at, members < INPUTS).to(tl.float32)
        tl.store(earlier_deltas + at, total * slope, members < INPUTS)


@triton.jit
def _delta_rows(
    m: tl.tensor, WINDOWS: tl.constexpr, POOL: tl.constexpr, CHANNELS: tl.constexpr, ROWS: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """Where the deltas of the matrix's rows `m` are for window 0, and which of the rows are not padding."""
    q, o = m // (ROWS // POOL), m % (ROWS // POOL)
    return (q * CHANNELS + o) * WINDOWS, o < CHANNELS
