"""`python -m lrsearch_lenet.data` fetches Fashion-MNIST and says where it is."""

import sys

from lrsearch.errors import LrsearchError
from lrsearch_lenet.data import fashion_mnist

if __name__ == "__main__":
    try:
        print(f"Fashion-MNIST is in {fashion_mnist().folder}")
    except LrsearchError as error:
        sys.exit(str(error))
