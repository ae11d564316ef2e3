"""The callback for Lightning's `Trainer`."""

import os

from lightning.pytorch import Callback, LightningModule, Trainer

from lrsearch.integrations.callbacks import Source, TrainerLink
from lrsearch.integrations.order import Mistake

_GLOBAL_SEED = "PL_GLOBAL_SEED"


class ScheduleCallback(Callback):
    """Sets the rate at every update, from a trial, an answer, a `Schedule` or its text.

    For a trial it also reports the logged `metric` after each validation, and ends a pruned run.
    """

    def __init__(self, source: Source, metric: str | None = None) -> None:
        self._link = TrainerLink(source, metric)
        # With several processes, Lightning goes back to the seed of any earlier seed_everything.
        if self._link.seed is not None and _GLOBAL_SEED in os.environ:
            os.environ[_GLOBAL_SEED] = str(self._link.seed)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if len(trainer.optimizers) != 1:
            raise Mistake(
                f"The callback drives one optimizer; got {len(trainer.optimizers)}. With manual "
                "optimization, give each its own trial.scheduler, and step that."
            )
        self._link.refuse_early_stopping(type(each).__name__ for each in trainer.early_stopping_callbacks)
        if self._link.trial and not trainer.enable_validation:
            raise Mistake("The callback reports after each validation, so give fit a validation loader.")
        total = trainer.estimated_stepping_batches
        self._link.begin(trainer.optimizers[0], total, trainer.global_step, trainer.world_size)

    def on_train_batch_start(self, trainer: Trainer, *args: object, **keywords: object) -> None:
        self._link.set_rate(trainer.global_step)

    def on_before_optimizer_step(self, trainer: Trainer, *args: object, **keywords: object) -> None:
        self._link.set_rate(trainer.global_step)

    def on_train_batch_end(self, trainer: Trainer, *args: object, **keywords: object) -> None:
        self._link.set_rate(trainer.global_step)  # For a LearningRateMonitor that comes before this callback.
        if self._link.owes_result(trainer.global_step):
            # Together these make Lightning validate now, whatever its intervals.
            trainer.should_stop, trainer.check_val_every_n_epoch = True, 1
            trainer.fit_loop.min_epochs = trainer.fit_loop.epoch_loop.min_steps = None

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._link.report(trainer.callback_metrics, trainer.global_step)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._link.scheduler = None
