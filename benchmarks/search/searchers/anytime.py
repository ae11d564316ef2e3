"""Answers for every budget from one search, for searchers whose plan does not depend on the budget."""

from collections.abc import Callable, Sequence

from benchmarks.search.trainer import Answer, Trainer


def answers_along_the_way(
    trainer: Trainer, budgets: Sequence[int], run_one_trial: Callable[[], None]
) -> dict[int, Answer]:
    """A budget ends when it cannot pay for one more full run, so none is ever overspent."""
    answers = {}
    for budget in sorted(budgets):
        while trainer.affords_a_run(budget):
            run_one_trial()
        answers[budget] = trainer.answer(trainer.best_finished())
    return answers
