"""The callback for the `Trainer` of Hugging Face's transformers."""

from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments, set_seed

from lrsearch.integrations.callbacks import Source, TrainerLink
from lrsearch.integrations.order import Mistake


class ScheduleCallback(TrainerCallback):
    """Sets the rate at every update, from a trial, an answer, a `Schedule` or its text.

    For a trial it also reports `metric` after each evaluation, and ends a pruned run.
    """

    def __init__(self, source: Source, metric: str = "eval_loss") -> None:
        self._metric = metric if metric.startswith("eval_") else f"eval_{metric}"
        self._link = TrainerLink(source, self._metric)
        self._others: dict[str, Any] = {}
        """The metrics of evaluations that lacked the wanted one, as those of a second data set do."""

    def on_init_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        # The Trainer seeds anew from its arguments, and so would give every run the same.
        if self._link.seed is not None and args.seed == TrainingArguments.seed:
            args.seed = self._link.seed
            set_seed(args.seed)

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        self._link.refuse_early_stopping(map(str, state.stateful_callbacks or ()))
        if self._link.trial and args.seed == TrainingArguments.seed:
            raise Mistake(
                "The Trainer would seed every run alike: give it TrainingArguments(seed=trial.seed)."
            )
        optimizer = getattr(parts["optimizer"], "optimizer", parts["optimizer"])
        self._link.begin(optimizer, state.max_steps, state.global_step, args.world_size)

    def on_pre_optimizer_step(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        self._check_metric(state)
        self._link.set_rate(state.global_step)
        # The Trainer logs what its own scheduler last said.
        own = getattr(parts["lr_scheduler"], "scheduler", parts["lr_scheduler"])
        own._last_lr = [group["lr"] for group in parts["optimizer"].param_groups]

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        # By epochs, the Trainer is about to evaluate anyway.
        comes_anyway = args.eval_strategy == "epoch" and args.eval_delay <= state.epoch
        control.should_evaluate |= self._link.owes_result(state.global_step) and not comes_anyway

    def on_evaluate(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        if self._metric in parts["metrics"]:
            self._link.report(parts["metrics"], state.global_step)
        else:
            self._others |= parts["metrics"]

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **parts: Any
    ) -> None:
        self._check_metric(state)
        self._link.scheduler = None

    def _check_metric(self, state: TrainerState) -> None:
        """Once training goes on, every data set has had its turn."""
        if self._others and state.global_step > 1 and not self._link.reported_at:
            self._link.report(self._others, state.global_step)
