"""The only file here that imports torch. Exported files carry a copy of `RateTable`."""

from typing import Any

import torch


class RateTable(torch.optim.lr_scheduler.LRScheduler):
    """Gives the first parameter group `rates` in turn, then holds the last. Others keep their ratios."""

    def __init__(self, optimizer: torch.optim.Optimizer, rates: list[float]) -> None:
        starts = [float(group.get("initial_lr", group["lr"])) for group in optimizer.param_groups]
        if not starts[0] > 0:
            raise ValueError(f"The first parameter group's lr must be positive, got {starts[0]}.")
        self.rates = rates
        self.ratios = [start / starts[0] for start in starts]
        super().__init__(optimizer)

    def get_lr(self) -> list[Any]:
        rate = self.rates[min(self.last_epoch, len(self.rates) - 1)]
        return [rate * ratio for ratio in self.ratios]

    def state_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().state_dict().items() if key != "rates"}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        # Making a scheduler overwrites the optimizer's rates, so restore them: then any load order works.
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = group["lr"].fill_(rate) if torch.is_tensor(group["lr"]) else rate
