"""Checks the model's statements of what is as good as the answer, by training both on fresh seeds."""

from collections.abc import Iterator
from statistics import fmean, stdev

from benchmarks.search.runs import Runs
from benchmarks.search.searchers.own import searched_study
from benchmarks.search.tasks.task import Task
from benchmarks.search.trainer import Trainer
from lrsearch.config.runs import derive_seed
from lrsearch.results.summary import Summary
from lrsearch.strategy.model.evidence import Evidence

BUDGETS, SEEDS = (6, 12), 4


def claims(task: Task) -> Iterator[str]:
    """A line for each end of each range that is called as good, and for each value that is called worse."""
    runs, problem = Runs(task), task.problem

    def scores(run: Evidence) -> list[float]:
        params = {name: run.values[name] for name in problem.params}
        found = (
            runs.get(run.schedule, params, derive_seed("claims", seed)).test_score() for seed in range(SEEDS)
        )
        return [problem.sign * (task.trivial_score if each is None else each) for each in found]

    for repeat, budget in enumerate(BUDGETS):
        with searched_study(Trainer(runs, repeat), budget) as study:
            effects = Summary(study).effects
        for effect in effects:
            along = effect.slice
            said = {place: "as good" for place in (effect.as_good[0], effect.as_good[-1]) if effect.ends}
            said |= (
                {along.values.index(effect.worst[0]): f"{effect.worst[1]:.2g} worse"} if effect.worst else {}
            )
            for place in said.keys() - {along.own}:
                losses = [
                    a - b
                    for a, b in zip(scores(along.runs[along.own]), scores(along.runs[place]), strict=True)
                ]
                yield (
                    f"{task.name}, budget {budget}, margin {effect.margin:.2g}, {effect.name} "
                    f"{along.values[place]:.3g}: called {said[place]}, loses {fmean(losses):.2g} ± "
                    f"{stdev(losses) / SEEDS**0.5:.2g}"
                )
