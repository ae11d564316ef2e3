"""Optuna's own samplers and pruners, set up for a small budget."""

from collections.abc import Sequence
from typing import Any

import optuna
from optuna.pruners import BasePruner, HyperbandPruner, MedianPruner, NopPruner
from optuna.samplers import BaseSampler, GPSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from benchmarks.search.searchers.anytime import answers_along_the_way
from benchmarks.search.tasks.task import Diverged, Problem
from benchmarks.search.trainer import Answer, Pick, Trainer
from lrsearch.schedules import FAMILIES, WARMUP, Choice, Range, Schedule

STARTUP_TRIALS = 5
"""Optuna's 10 would leave the smaller budgets to chance."""


def random_search(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    return _search(trainer, budgets, RandomSampler(trainer.repeat), NopPruner())


def tpe_median(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    # It first judges after 3 epochs of 8, when the longest warmup is over.
    pruner = MedianPruner(n_startup_trials=3, n_warmup_steps=round(0.375 * trainer.problem.epochs))
    return _search(trainer, budgets, _tpe(trainer), pruner)


def tpe_hyperband(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    # Two brackets, with rungs at 2 and 6 epochs of 8. A rung at 1 would judge little but the warmup.
    pruner = HyperbandPruner(min_resource=2, max_resource=trainer.problem.epochs)
    return _search(trainer, budgets, _tpe(trainer), pruner)


def gp_cosine(trainer: Trainer, budgets: Sequence[int]) -> dict[int, Answer]:
    sampler = GPSampler(seed=trainer.repeat, n_startup_trials=STARTUP_TRIALS)
    return _search(trainer, budgets, sampler, NopPruner(), only_cosine=True)


def _tpe(trainer: Trainer) -> TPESampler:
    return TPESampler(seed=trainer.repeat, n_startup_trials=STARTUP_TRIALS, multivariate=True)


def _search(
    trainer: Trainer,
    budgets: Sequence[int],
    sampler: BaseSampler,
    pruner: BasePruner,
    *,
    only_cosine: bool = False,
) -> dict[int, Answer]:
    problem = trainer.problem
    # Hyperband deals trials to brackets by the study's name.
    study = optuna.create_study(
        study_name=f"repeat {trainer.repeat}", direction=problem.direction, sampler=sampler, pruner=pruner
    )

    def run_one_trial() -> None:
        trial = study.ask()
        proposal = _suggest(trial, problem, only_cosine)
        try:
            for number, epoch in enumerate(trainer.train(proposal.schedule, proposal.params), start=1):
                # The same signal that lrsearch's pruner reads: the plain score would punish a high rate.
                trial.report(epoch.averaged_score, number)
                if number < problem.epochs and trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                    return
        except Diverged:
            _tell_diverged(study, trial, problem.sign)
        else:
            study.tell(trial, epoch.score)

    return answers_along_the_way(trainer, budgets, run_one_trial)


def _tell_diverged(study: optuna.Study, trial: optuna.Trial, sign: int) -> None:
    """As the worst score so far. A failure would teach nothing, and a huge penalty would swamp a GP."""
    scores = [each.value for each in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])]
    if len(scores) > 1:
        study.tell(trial, min(scores, key=lambda score: sign * score))
    else:  # The worst would be the best too.
        study.tell(trial, state=TrialState.PRUNED)


def _suggest(trial: optuna.Trial, problem: Problem, only_cosine: bool) -> Pick:
    """From the ranges that lrsearch searches, or else a cosine that falls to zero."""

    def draw(name: str, space: Range | Choice) -> Any:
        if isinstance(space, Choice):
            return trial.suggest_categorical(name, space.options)
        if space.integer:
            return trial.suggest_int(name, int(space.low), int(space.high), log=space.log)
        return trial.suggest_float(name, space.low, space.high, log=space.log)

    family = "cosine" if only_cosine else draw("family", Choice(tuple(sorted(FAMILIES))))
    own = {} if only_cosine else FAMILIES[family].parameters
    shape = {name: draw(f"{family}.{name}", each.search) for name, each in own.items() if each.search}
    schedule = Schedule(
        family, peak=draw("peak", problem.peak), warmup=draw("warmup", WARMUP.search), **shape
    )
    return Pick(schedule, {name: draw(name, space) for name, space in problem.params.items()})
