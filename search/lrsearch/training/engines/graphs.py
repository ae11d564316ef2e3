"""Records a training step as a CUDA graph, so that replaying it costs one launch."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

_WARMUP_STEPS = 3


class Recorder:
    """Captures steps that never run at the same time, and so can share their working memory."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._pool = torch.cuda.graph_pool_handle()

    def capture(self, step: Callable[[], None], changed: Sequence[Tensor]) -> Callable[[], None]:
        """A function that does what `step` does. Capturing leaves `changed` as it found them.

        `step` must read and write only tensors that outlive the graph, in place: a replay uses the same
        addresses and runs no Python.
        """
        saved = [tensor.clone() for tensor in changed]
        graph = torch.cuda.CUDAGraph()
        main = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(main)
        try:
            # Libraries set themselves up on first use, which cannot be captured: warm up on the same stream.
            with torch.cuda.stream(self._stream):
                step()
                with host_waits_forbidden():
                    for _ in range(_WARMUP_STEPS - 1):
                        step()
                # "thread_local" lets a DataLoader's thread go on pinning memory meanwhile.
                with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                    step()
        finally:
            main.wait_stream(self._stream)
        for tensor, values in zip(changed, saved, strict=True):
            tensor.copy_(values)
        return graph.replay


@contextmanager
def host_waits_forbidden() -> Iterator[None]:
    """Make waiting for the GPU an ordinary error. Inside a capture it would spoil the stream instead."""
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(action="ignore"):  # torch calls this mode a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(before)
