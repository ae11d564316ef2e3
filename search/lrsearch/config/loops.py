"""Which keys go with a loop, and which with a task. One that would be ignored is refused."""

from typing import TYPE_CHECKING

from lrsearch.config.optimizers import BATCH_SIZE
from lrsearch.config.training import TrainingSettings
from lrsearch.errors import OWN_LOOP, LrsearchError

if TYPE_CHECKING:
    from lrsearch.config.settings import Settings

_LENGTHS = {"epochs", "steps"}


def check_for_loop(settings: Settings) -> None:
    training = settings.training
    if settings.direction is None:
        raise LrsearchError('Say which way the score is better: direction = "minimize" or "maximize".')
    if ("epochs" in training.model_fields_set) == bool(training.steps):
        raise LrsearchError("Give the length of a full run: either training.steps or training.epochs.")
    if training.steps and settings.schedules.per_epoch:
        raise LrsearchError("schedules.per_epoch needs training.epochs; this loop counts steps.")
    usual = TrainingSettings.read({}).model_dump()
    changed = [key for key, value in training.model_dump().items() if value != usual.get(key)]
    ignored = [f"training.{key}" for key in changed if key not in _LENGTHS]
    ignored += ["options"] * bool(settings.options) + ["multiscale"] * bool(settings.multiscale.grids)
    if ignored:
        raise LrsearchError(
            f"{ignored[0]} would be ignored: a loop trains in its own way. What it should be told goes under "
            "[params], and reaches it as trial.params."
        )


def check_for_task(settings: Settings) -> None:
    if BATCH_SIZE in settings.params:
        raise LrsearchError(f"params: {BATCH_SIZE}: It belongs under [training], as training.{BATCH_SIZE}.")
    given = {"direction": settings.direction, "metric": settings.metric, "steps": settings.training.steps}
    for key in filter(given.get, given):
        raise LrsearchError(
            f'{key} is for a training loop of your own, named as loop = "FILE.py:NAME". A task counts '
            f"epochs, and has its own metric and direction. {OWN_LOOP}"
        )
