"""One call of a user's function, as lrsearch sees it: its rates, its updates and its reports."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lrsearch.errors import LrsearchError
from lrsearch.integrations.feedback import Feedback
from lrsearch.integrations.order import MissingReport, Mistake, Order, RunEnded, Traces
from lrsearch.integrations.ranks import Ranks
from lrsearch.integrations.watch import RateWatch
from lrsearch.integrations.weights import WeightSample, changed, joined, movement
from lrsearch.records.epochs import EpochResult
from lrsearch.schedules.timeline import Array
from lrsearch.schedules.torch_scheduler import RateTable

_HOW_TO_COMPUTE = ("params", "param_names", "lr", "initial_lr", "foreach", "fused", "capturable")


class LoopRun:
    """`hear` gets each report, and says whether to stop. `on_life` is called at every sign of progress."""

    def __init__(
        self,
        order: Order,
        hear: Callable[[EpochResult], bool],
        on_life: Callable[[], None],
        ranks: Ranks | None,
        traces: Traces,
    ) -> None:
        self.order, self.ranks = order, ranks
        self.reports: list[EpochResult] = []
        self.total_steps = 0
        self.stopped = self.diverged = False
        self.mistake: Mistake | None = None
        """Kept, in case the function catches it."""
        self.read: set[str] = set()
        """Which of the trial's `seed`, `params` and length the function has looked at."""
        self.feedback = Feedback(order.spec.schedule, order.sign)

        # What a scheduler lets lrsearch see. A loop that only takes the rates shows none of it.
        self.own_rate: float | None = None
        self.optimizer: dict[str, str] = {}
        """Its class, and each setting of its groups."""
        self.device: torch.device | None = None
        self.weights: WeightSample | None = None
        self.gradients: Tensor | None = None
        """In a check, their sum over the run."""
        self.moved: float | None = None
        self.traces = traces

        self._hear, self._on_life = hear, on_life
        self._watches: list[tuple[RateWatch, float]] = []
        """Each with its optimizer's share of the schedule's rate."""
        self._hooks = ExitStack()
        self._earlier = list(order.earlier)
        self._reported_at = time.monotonic()

    def rates(self, total_steps: int) -> Array:
        with self._noting_mistakes():
            if self.order.spec.schedule.controller():
                raise Mistake(
                    f"{self.order.spec.schedule.family} reacts to scores, so it needs trial.scheduler."
                )
            return self._lay_out(total_steps)

    def scheduler(self, optimizer: torch.optim.Optimizer, total_steps: int) -> RateTable:
        with self._noting_mistakes():
            # Accelerate's and Lightning's wrappers take no hooks.
            while isinstance(inner := getattr(optimizer, "optimizer", None), torch.optim.Optimizer):
                optimizer = inner
            if not isinstance(optimizer, torch.optim.Optimizer):
                raise Mistake(
                    f"trial.scheduler takes a torch optimizer; got a {type(optimizer).__name__}. "
                    "For any other, trial.rates(total_steps) has the rate of each update."
                )
            own = max(float(group.get("initial_lr", group["lr"])) for group in optimizer.param_groups)
            if not own > 0:
                raise Mistake(f"Give the optimizer the rate that you use today, or a guess; its lr is {own}.")
            self.own_rate = self.own_rate or own
            share = own / self.own_rate
            scheduler = RateTable(optimizer, (share * self._lay_out(total_steps)).tolist())
        self._describe(scheduler, share)
        watch = RateWatch(scheduler, self.order.may_resume)
        self._watches.append((watch, share))
        self._hooks.callback(optimizer.register_step_pre_hook(partial(self._before_update, watch)).remove)
        self._hooks.callback(optimizer.register_step_post_hook(partial(self._after_update, watch)).remove)
        return scheduler

    def report(self, given: Any, step: int | None) -> None:
        if self.ranks and not self.ranks.leads:
            return
        self._on_life()
        with self._noting_mistakes():
            score, step = _number(given), self._place(step)
        if step and not self.stopped:  # A score before the first update says nothing about a schedule.
            self._catch_up(step - 1)
            if math.isfinite(score):
                now, more = time.monotonic(), {"step": step, "total_steps": self.total_steps}
                self._record(EpochResult(None, score, score, now - self._reported_at, more))
                self._reported_at = now
            else:
                self.stopped = self.diverged = True
        if self.stopped and not self.ranks:
            raise RunEnded
        if self.stopped and self.ranks and self._watches:
            # The others are already in the next update's collectives, so all leave after that one.
            self.ranks.stop_after(step)

    def close(self) -> None:
        """Let go of the user's tensors, once the function has returned or raised."""
        self._hooks.close()
        if self.weights:
            end = self.weights.values()
            self.diverged |= not joined(end).isfinite().all()
            self.moved = movement(self.weights.start, end)
            self.traces = replace(self.traces, weights=changed(self.weights.start, end))

    def check_end(self) -> None:
        """For a function that has returned by itself."""
        if not self.total_steps:
            raise Mistake(
                "The function never asked for its rates. Call trial.scheduler(optimizer, total_steps), or "
                "trial.rates(total_steps)."
            )
        if self.order.spec.params and "params" not in self.read:
            raise Mistake(
                f"Nothing reads trial.params, so {', '.join(self.order.spec.params)} has no effect."
            )
        for watch, _ in self._watches:
            if self.order.is_check:  # Elsewhere a scaler may skip many updates, at a rate that is too high.
                watch.check_pace()
            watch.check_length()
        if self.ranks and not self.ranks.leads:
            return
        if not self.reports:  # It may have resumed at its very end.
            self._catch_up(self.total_steps)
        if not self.reports:
            raise MissingReport(
                "The function reported no score. Call trial.report(score) now and then, and always after the "
                "last update: what it returns is not used."
            )
        if (last := self.reports[-1].more["step"]) < self.total_steps and (
            self._watches or "step" in self.read
        ):
            raise MissingReport(
                f"The last score was reported at step {last} of {self.total_steps}, so it is not the run's "
                "result. Report after the last update too."
            )

    @property
    def progress(self) -> float:
        """The share of its length that it has trained, or for all that is known may have."""
        return min(1.0, self._watches[0][0].step / self.total_steps) if self._watches else 1.0

    def forget_tensors(self) -> None:
        self._watches, self.weights = [], None

    @property
    def history(self) -> list[EpochResult]:
        """The reports of a finished run. Those whose places were only guessed are spaced evenly."""
        if self.own_rate or "step" in self.read:
            return self.reports
        steps = np.ceil(np.linspace(0, self.total_steps, len(self.reports) + 1)[1:]).astype(int).tolist()
        return [
            replace(each, more={**each.more, "step": at})
            for each, at in zip(self.reports, steps, strict=True)
        ]

    def _lay_out(self, total_steps: int) -> Array:
        try:
            rates = self.order.spec.schedule.rates(total_steps)
        except LrsearchError as error:
            raise Mistake(str(error)) from None
        if self.order.unit == "step" and len(rates) != self.order.length:
            raise Mistake(
                f"The schedule was asked for {len(rates)} updates, but this run has trial.steps = "
                f"{self.order.length}. Use trial.steps for the run's length: the search also asks for short "
                "runs."
            )
        if self.total_steps not in (0, len(rates)):
            raise Mistake(f"One run has one length; got both {self.total_steps} and {len(rates)} updates.")
        self.total_steps = len(rates)
        return rates

    def _describe(self, scheduler: RateTable, share: float) -> None:
        groups, which = scheduler.optimizer.param_groups, len(self._watches)
        settings = {key: [group.get(key) for group in groups] for group in groups for key in group}
        described = {key: values for key, values in settings.items() if key not in _HOW_TO_COMPUTE}
        described["ratios"] = [f"{share * ratio:.6g}" for ratio in scheduler.ratios]
        described["sizes"] = [len(group["params"]) for group in groups]
        self.optimizer |= {f"{which}.{key}": repr(values) for key, values in described.items()}
        self.optimizer[f"{which}.class"] = type(scheduler.optimizer).__name__

    def _place(self, given: int | None) -> int:
        if self._watches or not self.total_steps:
            return min(self.total_steps, max((watch.step for watch, _ in self._watches), default=0))
        if given is not None:
            self.read.add("step")
            if not 0 <= given <= self.total_steps:
                raise Mistake(f"step counts the updates so far, up to {self.total_steps}; got {given}.")
            return int(given)
        share = (len(self.reports) + 1) / (self.order.usual_reports or math.inf)
        return min(max(1, math.ceil(share * self.total_steps)), self.total_steps)

    def _record(self, result: EpochResult) -> None:
        self.reports.append(result)
        self.stopped |= self._hear(result)
        if self.feedback.observe(result):
            rates = self.feedback.schedule.rates(self.total_steps)
            for watch, share in self._watches:
                watch.scheduler.rates = (share * rates).tolist()
                watch.scheduler.seek(watch.scheduler.last_epoch)

    def _catch_up(self, step: int) -> None:
        """Take over what an earlier attempt reported, up to where this one has resumed."""
        earlier, self._earlier = self._earlier, []
        for result in earlier:
            if result.more["step"] <= step:
                self._record(result)

    def _before_update(self, watch: RateWatch, optimizer: torch.optim.Optimizer, *call: object) -> None:
        if self.weights:
            return
        self._catch_up(watch.step)
        self.weights = WeightSample(optimizer)
        self.device = optimizer.param_groups[0]["params"][0].device
        before, seed, used = self.traces, self.order.spec.seed, torch.initial_seed()
        self.traces = Traces(seed=seed, torch_seed=used)
        is_old = any(torch.equal(start, end) for start in self.weights.start for end in before.weights)
        with self._noting_mistakes():
            if is_old and not self.order.may_resume:
                raise Mistake(
                    "The run begins with weights that the last one ended with. Make or load the whole model "
                    "inside the function, and load no checkpoint of a run but from trial.folder."
                )
            stays = used == before.torch_seed and seed != before.seed
            if stays or ("seed" not in self.read and used != seed):
                raise Mistake(
                    f"The function seeds torch with {torch.initial_seed()}, so its runs could show no seed "
                    "noise. Remove that, as the generators are already seeded, or use trial.seed."
                )

    def _after_update(self, watch: RateWatch, *call: object) -> None:
        """Only now is the rate certain: Lightning may set it from within `optimizer.step`."""
        self._on_life()
        with self._noting_mistakes():
            watch.note_update()
        if watch is not self._watches[0][0]:
            return
        if self.order.is_check and self.weights:
            self.gradients = self.weights.gradients() + (0 if self.gradients is None else self.gradients)
        if self.ranks and self.ranks.must_stop(watch.step):
            self.stopped = True
            raise RunEnded

    @contextmanager
    def _noting_mistakes(self) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            self.mistake = self.mistake or mistake
            raise


def _number(score: Any) -> float:
    try:
        return float(score.detach() if isinstance(score, Tensor) else score)
    except TypeError, ValueError, RuntimeError:
        raise Mistake(f"trial.report takes one number; got {score!r:.200}.") from None
