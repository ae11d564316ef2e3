"""The kernels around the layers: images in, the loss out, and parameters to and from matrices."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["count"])
def read_images(
    pixels: tl.tensor,  # (slots, PIXELS + 2, n)
    images: tl.tensor,  # (examples, PIXELS), as bytes
    rows: tl.tensor,  # (slots, count)
    count: tl.tensor,
    width: tl.tensor,
    PIXELS: tl.constexpr,
    IMAGES: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    """pixels[p,n] = images[rows[n],p] / 255. A short batch repeats its last image."""
    slot = tl.program_id(1).to(tl.int64)
    n = (tl.program_id(0) * IMAGES + tl.arange(0, IMAGES))[None, :]
    p = (tl.program_id(2) * TILE + tl.arange(0, TILE))[:, None]
    row = tl.load(rows + slot * count + tl.minimum(n, count - 1))
    values = tl.load(images + row * PIXELS + p, p < PIXELS).to(tl.float32) / 255
    tl.store(pixels + (slot * (PIXELS + 2) + p) * width + n, values, p < PIXELS)


@triton.jit(do_not_specialize=["count"])
def cross_entropy(
    losses: tl.tensor,  # (slots,)
    deltas: tl.tensor,  # (slots, CLASSES, n)
    logits: tl.tensor,  # (slots, CLASSES + 2, n)
    labels: tl.tensor,
    rows: tl.tensor,
    count: tl.tensor,
    width: tl.tensor,
    CLASSES: tl.constexpr,
    ROWS: tl.constexpr,
    IMAGES: tl.constexpr,
) -> None:
    """The mean of -log(softmax[label]), and deltas = (softmax - one_hot) / count, or 0 past the batch."""
    slot, o = tl.program_id(0).to(tl.int64), tl.arange(0, ROWS)[:, None]
    total = tl.zeros((IMAGES,), tl.float32)
    for start in range(0, width, IMAGES):
        n = start + tl.arange(0, IMAGES)
        right = o == tl.load(labels + tl.load(rows + slot * count + tl.minimum(n, count - 1)))[None, :]
        z = tl.load(logits + (slot * (CLASSES + 2) + o) * width + n[None, :], o < CLASSES, -float("inf"))
        z -= tl.max(z, 0, keep_dims=True)
        odds = tl.exp(z)
        every = tl.sum(odds, 0)
        total += tl.where(n < count, tl.log(every) - tl.sum(tl.where(right, z, 0), 0), 0)
        # From the wrong classes, because softmax - 1 would lose every digit on an easy example.
        wrong = tl.sum(tl.where(right, 0, odds), 0, keep_dims=True)
        delta = tl.where(right, -wrong, odds) * tl.where(n < count, 1 / (every * count), 0)[None, :]
        tl.store(deltas + (slot * CLASSES + o) * width + n[None, :], delta, o < CLASSES)
    tl.store(losses + slot, tl.sum(total) / count)


@triton.jit
def gather_sums(
    sums: tl.tensor,  # (slots, size)
    values: tl.tensor,  # (slots, any)
    places: tl.tensor,  # (terms, size)
    sum_stride: tl.tensor,
    value_stride: tl.tensor,
    size: tl.tensor,
    TERMS: tl.constexpr,
    TERM_TILE: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    """sums[i] = the sum over t of values[places[t,i]], where a negative place counts as zero."""
    slot, i = tl.program_id(1).to(tl.int64), tl.program_id(0) * TILE + tl.arange(0, TILE)
    t = tl.arange(0, TERM_TILE)[:, None]
    at = tl.load(places + t * size + i[None, :], (t < TERMS) & (i < size)[None, :], -1)
    terms = tl.load(values + slot * value_stride + at, at >= 0, 0.0)
    tl.store(sums + slot * sum_stride + i, tl.sum(terms, 0), i < size)
