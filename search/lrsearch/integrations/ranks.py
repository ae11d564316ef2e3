"""Keeps the processes of one distributed run on the same trial. Only the first talks to the database.

They talk through torch's key-value store, not by collectives: those would have to interleave with the
function's own, and would time out while the first rank waits for a job.
"""

import os
import pickle
from datetime import timedelta
from itertools import count
from typing import Any, Self

import torch.distributed as dist
from torch.distributed.distributed_c10d import PrefixStore, Store
from torch.distributed.rendezvous import rendezvous

_NO_HURRY = timedelta(days=365)
_calls = count()


class Ranks:
    def __init__(self, store: Store, rank: int, size: int) -> None:
        # The store outlives a call of `tune`, and under torchrun a restart too.
        restart = os.environ.get("TORCHELASTIC_RESTART_COUNT")
        self._store = PrefixStore(f"lrsearch/{restart}/{next(_calls)}", store)
        self._rank, self.size = rank, size
        self._message = 0

    @classmethod
    def find(cls) -> Self | None:
        """None for a process that trains alone."""
        if dist.is_available() and dist.is_initialized() and (group := dist.group.WORLD):
            return cls(group.get_group_store(), group.rank(), group.size()) if group.size() > 1 else None
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ:
            return cls(*next(rendezvous("env://")))
        return None

    @property
    def leads(self) -> bool:
        return self._rank == 0

    def send(self, message: object) -> None:
        """From the first rank. It returns once all have the message, and so have left the run before."""
        self.abandon(message)
        self._store.wait([f"{self._message}/heard/{rank}" for rank in range(1, self.size)], _NO_HURRY)

    def abandon(self, message: object) -> None:
        """Leave a last message without waiting, as the others may be stuck in a run."""
        self._message += 1
        self._store.set(f"{self._message}", pickle.dumps(message))  # type: ignore[arg-type]

    def receive(self) -> Any:
        self._message += 1
        self._store.wait([f"{self._message}"], _NO_HURRY)
        message = pickle.loads(self._store.get(f"{self._message}"))
        self._store.set(f"{self._message}/heard/{self._rank}", "")
        return message

    def stop_after(self, step: int) -> None:
        """End the current run on every rank, at the first update after `step`."""
        if not self._store.check([key := f"{self._message}/stop"]):
            self._store.set(key, str(step))

    def must_stop(self, step: int) -> bool:
        key = f"{self._message}/stop"
        return self._store.check([key]) and step > int(self._store.get(key))
