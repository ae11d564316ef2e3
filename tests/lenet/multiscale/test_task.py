import numpy as np
import pytest
import torch

from lrsearch.errors import LrsearchError
from lrsearch.training.fingerprint import fingerprint
from lrsearch.training.loading import load_task
from lrsearch_lenet.multiscale.model import coarsen, recognised
from lrsearch_lenet.multiscale.task import multiscale_mlp

IMAGES, LABELS = np.zeros((10, 5, 4), np.uint8), np.arange(10) % 2


def test_the_default_is_fashion_mnist_in_stratified_parts():
    task = load_task("multiscale-mlp", {"metric": "Recognised"})
    assert task.metric_name == "recognised"
    counts = [part[1].bincount().tolist() for part in (task.train, task.validation, task.test)]
    assert counts == [[5000] * 10, [1000] * 10, [1000] * 10]
    assert task.train[0].shape == (50_000, 32, 32)


def test_a_sorted_file_is_split_shuffled_stratified_and_without_overlap(tmp_path):
    # Each image is flat, in a shade of its own.
    shades = np.arange(208, dtype=np.uint8)[:, None, None] * np.ones((20, 16), np.uint8)
    np.savez(tmp_path / "a.npz", images=shades, labels=np.repeat([chr(65 + n) for n in range(26)], 8))
    task = multiscale_mlp(str(tmp_path / "a.npz"), train=110)
    parts = task.train, task.validation, task.test
    assert [len(labels) for _, labels in parts] == [110, 49, 49]
    assert sorted(torch.cat([images[:, 0, 0] for images, _ in parts]).tolist()) == list(range(208))
    for images, labels in parts:
        assert torch.equal(images[:, 9, 9] // 8, labels)
        assert labels.bincount().max() - labels.bincount(minlength=26).min() <= 1
        assert not torch.equal(labels, labels.sort().values)
    assert [tuple(p.shape) for p in task.model().parameters()] == [(32, 1024), (32,), (26, 32), (26,)]
    other = multiscale_mlp(str(tmp_path / "a.npz"), train=110, split_seed=1)
    assert fingerprint(other)["data"] != fingerprint(task)["data"]


def test_each_grid_is_the_two_by_two_mean_of_the_next():
    images = torch.randint(256, (3, 32, 32), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    for grid in (8, 16):
        means = coarsen(images, 2 * grid).view(3, grid, 2, grid, 2).mean(dim=(2, 4)).flatten(1)
        torch.testing.assert_close(coarsen(images, grid), means)


def test_recognised_wants_its_own_output_high_and_every_other_low():
    outputs = torch.tensor([[0.91, 0.09, 0.09], [0.89, 0.01, 0.01], [0.99, 0.11, 0.01], [0.01, 0.99, 0.01]])
    assert recognised(outputs.logit(), torch.zeros(4, dtype=torch.long), sigmoid=True) == 0.25


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": IMAGES, "labels": LABELS}, "named images and labels; it holds x, labels"),
        ({"images": IMAGES, "labels": LABELS.astype(object)}, "plain arrays.*allow_pickle"),
        ({"images": IMAGES[:, 0], "labels": LABELS}, r"height, width\); got uint8 \(10, 4\)"),
        ({"images": IMAGES, "labels": LABELS[1:]}, "labels must be 10 whole numbers"),
        ({"images": IMAGES, "labels": LABELS * 0.5}, "got float64"),
        ({"images": IMAGES, "labels": LABELS * 0}, "2 to 1000 classes; got 1"),
        ({"images": IMAGES + 2.0, "labels": LABELS}, "from 0 to 1; got 2.0"),
        ({"images": IMAGES + np.nan, "labels": LABELS}, "got nan"),
    ],
)
def test_bad_arrays_are_named(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(LrsearchError, match=message):
        multiscale_mlp(str(tmp_path / "a.npz"))


def test_bad_files_and_options_are_named(tmp_path, clothes):
    (tmp_path / "text.npz").write_text("not an archive")
    for options, message in [
        ({"file": str(tmp_path / "text.npz")}, "must be an .npz file"),
        ({"file": str(tmp_path / "gone.npz")}, "Cannot read .*gone.npz: No such file"),
        ({"file": 3}, "options.file must be"),
        ({"outputs": "sigmod"}, "Did you mean 'sigmoid'"),
        ({"file": clothes, "train": 0.5}, "options.train must be a whole number"),
        ({"file": clothes, "train": 400}, "add up to the 400 images"),
    ]:
        with pytest.raises(LrsearchError, match=message):
            multiscale_mlp(**options)
