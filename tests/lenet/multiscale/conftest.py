import numpy as np
import pytest

from lrsearch_lenet.data import fashion_mnist


@pytest.fixture(scope="session")
def clothes(tmp_path_factory):
    """The path of an .npz of 400 real images. Each label is split in two, to fill more than one block."""
    data, path = fashion_mnist(), tmp_path_factory.mktemp("data") / "clothes.npz"
    np.savez(path, images=data.test_images[:400], labels=2 * data.test_labels[:400] + np.arange(400) % 2)
    return str(path)
