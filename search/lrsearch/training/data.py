"""Reads a task's data in batches: from the device where it can be held there, else through a DataLoader."""

import multiprocessing
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, cast

import torch
from torch import Tensor
from torch.utils.data import ConcatDataset, DataLoader, Dataset, TensorDataset, default_collate

from lrsearch.errors import OWN_LOOP, LrsearchError
from lrsearch.training.devices import available_cores
from lrsearch.training.randomness import host_streams, seeded
from lrsearch.training.task import Data

type Pair = tuple[Tensor, Tensor]

# Each CPU worker has its own copy of a Dataset that is read into memory, so the limit is modest.
HOST_BYTES = 256 * 2**20
MOST_LOADER_WORKERS = 8
_CHUNK = 256


def size(data: Data) -> int:
    """The number of examples."""
    return len(data[0]) if isinstance(data, tuple) else len(cast(Sized, data))


def spread(data: Data, count: int) -> Tensor:
    """Up to `count` rows, evenly spaced, since data is often sorted by class."""
    count = min(count, size(data))
    return torch.arange(count) * size(data) // count


def read(data: Data, rows: Tensor) -> Pair:
    """One batch of inputs and targets."""
    if isinstance(data, tuple):
        inputs, targets = (part.index_select(0, rows.to(part.device)) for part in data)
        return inputs, targets
    examples = [data[row] for row in rows.tolist()]
    batch = default_collate(examples)
    if not isinstance(batch, Sequence) or len(batch) != 2 or not all(isinstance(p, Tensor) for p in batch):
        first = examples[0]
        kinds = [type(part).__name__ for part in (first if isinstance(first, tuple | list) else [first])]
        raise LrsearchError(
            "Each item of a Dataset must be an (input, target) pair of tensors, arrays or numbers; "
            f"{type(data).__name__} gave ({', '.join(kinds)}). {OWN_LOOP}"
        )
    return batch[0], batch[1]


def join(first: Data, second: Data) -> Data:
    """The examples of `first`, then those of `second`."""
    if isinstance(first, tuple) and isinstance(second, tuple):
        inputs, targets = (torch.cat([a, b.to(a.device)]) for a, b in zip(first, second, strict=True))
        return inputs, targets
    return ConcatDataset(
        TensorDataset(data[0].cpu(), data[1].cpu()) if isinstance(data, tuple) else _AsTensors(data)
        for data in (first, second)
    )


class _AsTensors(Dataset[Pair]):
    """A Dataset's examples as a held one gives them, so that both can share a batch."""

    def __init__(self, dataset: Dataset[Any]) -> None:
        self._dataset = dataset

    def __len__(self) -> int:
        return size(self._dataset)

    def __getitem__(self, row: int) -> Pair:
        inputs, targets = read(self._dataset, torch.tensor([row]))
        return inputs[0], targets[0]


def hold(data: Data, device: torch.device) -> Data:
    """`data` as tensors on `device`, unless it is too large or a Dataset that may change between reads."""
    room = torch.cuda.mem_get_info(device)[0] // 3 if device.type == "cuda" else HOST_BYTES
    with seeded(0):
        fits = sum(part.nbytes for part in read(data, spread(data, 1))) * size(data) <= room
    if isinstance(data, tuple) and data[0].device == device:
        fits = True
    if not isinstance(data, tuple):
        return (_read_if_constant(data, device) if fits else None) or data
    if device.type == "cuda" and not fits:
        return data
    return data[0].detach().to(device), data[1].detach().to(device)


def _read_if_constant(dataset: Dataset[Any], device: torch.device) -> Pair | None:
    chunks: list[list[Tensor]] = []
    with seeded(0):
        streams, torch_stream = host_streams(), torch.get_rng_state()
        for rows in torch.split(torch.arange(size(dataset)), _CHUNK):
            chunk = read(dataset, rows)
            # A draw gives away even an augmentation that is rarely applied. Reading the first chunks twice
            # gives away one with a generator of its own.
            drew = host_streams() != streams or not torch.equal(torch.get_rng_state(), torch_stream)
            if drew or (
                len(chunks) < 4 and not all(map(torch.equal, chunk, read(dataset, rows), strict=True))
            ):
                return None
            chunks.append([part.to(device) for part in chunk])
    inputs, targets = map(torch.cat, zip(*chunks, strict=True))
    return inputs, targets


def upload(tensor: Tensor, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """Copy a CPU tensor to `device` without waiting for the work that is queued on a GPU."""
    tensor = tensor.to(dtype or tensor.dtype).contiguous()
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


class Reader:
    """Gives batches of one data set, on a device."""

    def __init__(self, data: Data, device: torch.device) -> None:
        self.data = data
        self._device = device
        self._requests: list[tuple[int, list[int]]] = []
        if not isinstance(data, tuple):
            workers = loader_workers(device)
            self._loader = DataLoader(
                _SeededBatches(data),
                batch_size=None,
                sampler=self._requests,
                num_workers=workers,
                persistent_workers=workers > 0,
                # Any other way imports the task again, unseeded, and would split its data differently.
                multiprocessing_context="fork" if workers else None,
                pin_memory=device.type == "cuda",
                generator=torch.Generator(),  # or the loader would draw from the run's stream
            )

    def batches(self, order: Tensor, batch_size: int) -> Iterator[Pair]:
        """The rows of `order`, `batch_size` at a time. The last batch may be short."""
        batches: Iterable[Pair]
        if isinstance(self.data, tuple):
            order = upload(order, self.data[0].device)
            batches = (read(self.data, rows) for rows in torch.split(order, batch_size))
        else:
            self._requests[:] = [
                (int(torch.randint(2**32, ())), rows.tolist()) for rows in torch.split(order, batch_size)
            ]
            batches = self._loader
        queued = self._device.type == "cuda"
        for inputs, targets in batches:
            yield (
                inputs.to(self._device, non_blocking=queued),
                targets.to(self._device, non_blocking=queued),
            )

    def in_order(self, batch_size: int) -> Iterator[Pair]:
        """Every example, for scoring a model that trains at `batch_size`."""
        # With no gradients to keep, four times the batch takes about the memory that training does.
        return self.batches(torch.arange(size(self.data)), 4 * batch_size)


class ScoredBatches:
    """Keeps the reader of the data last scored, and with it any processes that it has started."""

    def __init__(self, batch_size: int, device: torch.device) -> None:
        self._batch_size, self._device = batch_size, device
        self._reader: Reader | None = None

    def of(self, data: Data) -> Iterator[Tensor]:
        """The inputs, in order."""
        if self._reader is None or self._reader.data is not data:
            self._reader = Reader(data, self._device)
        return (inputs for inputs, _ in self._reader.in_order(self._batch_size))


def loader_workers(device: torch.device) -> int:
    """How many processes read a Dataset. On a CPU none do, as every core already trains."""
    if device.type != "cuda" or "fork" not in multiprocessing.get_all_start_methods():
        return 0
    return max(0, min(MOST_LOADER_WORKERS, available_cores() // torch.cuda.device_count() - 1))


class _SeededBatches(Dataset[Pair]):
    """Reads each batch under a seed of its own, so that augmentation is the same in any process."""

    def __init__(self, dataset: Dataset[Any]) -> None:
        self._dataset = dataset

    def __getitem__(self, request: tuple[int, list[int]]) -> Pair:
        seed, rows = request
        with seeded(seed):
            return read(self._dataset, torch.tensor(rows))
