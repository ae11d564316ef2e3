"""The only file here that imports torch. Exported files carry a copy of `RateTable`."""

import weakref
from contextlib import suppress
from typing import Any

import torch


class RateTable(torch.optim.lr_scheduler.LRScheduler):
    """Gives the group with the highest lr `rates` in turn, then holds the last. Others keep their ratios.

    A group added later has the ratio of its lr to the highest lr that the optimizer began with, at most 1.
    """

    def __init__(self, optimizer: torch.optim.Optimizer, rates: list[float]) -> None:
        groups = optimizer.param_groups
        # Where only some groups have met a scheduler, the rest were added since.
        earlier = [group["initial_lr"] for group in groups if "initial_lr" in group]
        highest = max(map(float, earlier or [group["lr"] for group in groups]))
        if not highest > 0:
            raise ValueError(f"The highest lr of the parameter groups must be positive, got {highest}.")
        for group in groups:
            if group["lr"] > highest:
                group.setdefault("initial_lr", highest)
        self.rates = rates
        self.ratios = [float(group.get("initial_lr", group["lr"])) / highest for group in groups]
        self._groups_when_made = groups
        self._unshare_default(optimizer)
        super().__init__(optimizer)

        # Or an added group's first update would be at its own lr, however far that is from the schedule.
        adopt = weakref.WeakMethod(self._adopt_groups)
        with suppress(AttributeError):  # Some wrappers of an optimizer take no hooks.
            hook = optimizer.register_step_pre_hook(lambda *_: method() if (method := adopt()) else None)
            weakref.finalize(self, hook.remove)

    def get_lr(self) -> list[Any]:
        self._adopt_groups()
        rate = self.rates[min(self.last_epoch, len(self.rates) - 1)]
        return [rate * ratio for ratio in self.ratios[: len(self.optimizer.param_groups)]]

    def seek(self, step: int) -> None:
        """Set the rates of the update that follows `step` others."""
        self.last_epoch = step
        self._last_lr = self.get_lr()
        for group, rate in zip(self.optimizer.param_groups, self._last_lr, strict=True):
            self._set_rate(group, float(rate))

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        del state["rates"], state["_groups_when_made"]
        # In a SequentialLR or a ChainedScheduler, the rates in force may be another scheduler's.
        in_force = [float(group["lr"]) for group in self.optimizer.param_groups[: len(self.ratios)]]
        ours = self.last_epoch >= 0 and in_force == [float(rate) for rate in self._last_lr]
        return state | {"rates_of_others": None if ours else in_force}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict({key: value for key, value in state_dict.items() if key != "rates_of_others"})
        groups = self.optimizer.param_groups
        # An older state does not say whose turn it was. An optimizer that was loaded, and so has a new list
        # of groups, knows better.
        if "rates_of_others" not in state_dict and (
            self.last_epoch < 0 or groups is not self._groups_when_made
        ):
            return
        # Making a scheduler overwrites the optimizer's rates, so restore them: then any load order works.
        rate = self.rates[min(self.last_epoch, len(self.rates) - 1)]
        restored = state_dict.get("rates_of_others") or [rate * ratio for ratio in self.ratios]
        for group, rate in zip(groups, restored, strict=False):  # Groups may be added before or after.
            self._set_rate(group, rate)
        self._adopt_groups()

    def _adopt_groups(self) -> None:
        """Put the groups that `add_param_group` made on the schedule."""
        groups = self.optimizer.param_groups
        if len(groups) <= len(self.ratios) and "initial_lr" in groups[-1]:
            return
        self._unshare_default(self.optimizer)
        top = self.ratios.index(max(self.ratios))
        highest = float(self.base_lrs[top])
        for index, group in enumerate(groups):
            if index == len(self.ratios):
                # Capped, since the alternatives are to pass the peak or to slow the other groups mid-run.
                start = min(float(group.get("initial_lr", group["lr"])), highest)
                self.base_lrs = [*self.base_lrs, start]
                self.ratios = [*self.ratios, self.ratios[top] * start / highest]
                self._last_lr = [*self._last_lr, float(self._last_lr[top]) * (start / highest)]
            elif "initial_lr" in group:
                continue
            group["initial_lr"] = float(self.base_lrs[index])
            self._set_rate(group, float(groups[top]["lr"]) * (self.ratios[index] / self.ratios[top]))

    @staticmethod
    def _unshare_default(optimizer: torch.optim.Optimizer) -> None:
        """Groups with no lr hold the default's own tensor, which must keep its value for the next such."""
        if torch.is_tensor(default := optimizer.defaults.get("lr")):
            optimizer.defaults["lr"] = default.clone()

    @staticmethod
    def _set_rate(group: dict[str, Any], rate: float) -> None:
        group["lr"] = group["lr"].fill_(rate) if torch.is_tensor(group["lr"]) else rate
