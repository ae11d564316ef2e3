"""Real Fashion-MNIST, found or fetched, and checked by hash."""

from lrsearch_lenet.data.sources import FashionMnist, fashion_mnist

__all__ = ["FashionMnist", "fashion_mnist"]
