"""A worker's packs: one for each model, loss and batch size that its jobs ask for."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from lrsearch.config.settings import Settings
from lrsearch.schedules import Choice, Range
from lrsearch.training.engines.choice import release_memory
from lrsearch.training.loop import Pack
from lrsearch.training.routing import pack_params
from lrsearch.training.task import Task

MOST_KINDS = 8
"""With more kinds of pack than this, a search's runs hardly ever meet, and each kind is made when needed."""


class Packs:
    def __init__(self, task: Task, settings: Settings, device: str, most_runs: int) -> None:
        self._task, self._training, self._device = task, settings.training, device
        names = pack_params(task, settings.training)
        self._shared = [param for param in settings.run_params() if param.name in names]
        self._kinds = math.prod(_count(param.space) for param in self._shared)
        self._most_runs = most_runs
        self._packs: dict[str, Pack] = {}
        self._can_pack = False

    @property
    def latest(self) -> Pack:
        return list(self._packs.values())[-1]

    def __iter__(self) -> Iterator[Pack]:
        return iter(list(self._packs.values()))

    def capacity(self, *, alike: bool) -> int:
        """How many jobs are worth holding at once. `alike` ones are the seeds of a few candidates."""
        if self._kinds == 1:
            return self.latest.size
        return self._most_runs if self._can_pack and (alike or self._kinds <= MOST_KINDS) else 1

    def kind(self, params: Mapping[str, Any]) -> str:
        return json.dumps([params.get(param.name, param.space) for param in self._shared])

    def find(self, params: Mapping[str, Any], wanted: int) -> Pack | None:
        """The pack for such a run, unless it has yet to be made, or made larger for `wanted` runs."""
        pack = self._packs.get(self.kind(params))
        outgrown = pack and pack.is_packed and not pack.runs and self._kinds > 1 and pack.asked_for < wanted
        return None if outgrown else pack

    def make(self, params: Mapping[str, Any], wanted: int) -> Pack:
        kind = self.kind(params)
        if self._packs:
            keeps_empty = self._can_pack and self._kinds <= MOST_KINDS
            self._packs = {
                k: pack for k, pack in self._packs.items() if pack.runs or (keeps_empty and k != kind)
            }
            if self._device != "cpu":
                release_memory()
        share = math.ceil(self._most_runs / self._kinds) if self._kinds <= MOST_KINDS else 1
        pack = Pack(self._task, self._training, self._device, max(wanted, share), params)
        self._packs[kind], self._can_pack = pack, pack.is_packed
        return pack


def _count(space: Any) -> float:
    if isinstance(space, Range):
        return space.high - space.low + 1 if space.integer else math.inf
    return len(space.options) if isinstance(space, Choice) else 1
