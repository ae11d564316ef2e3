"""Multiscale against direct training, in CPU time on one core. Each side is tuned on seeds of its own.

python -m benchmarks.multiscale letters LETTERS.npz
python -m benchmarks.multiscale fashion
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from statistics import fmean, median, stdev
from types import SimpleNamespace

import torch

from benchmarks.plain import hardware
from lrsearch.config.runs import RunSpec
from lrsearch.config.training import TrainingSettings
from lrsearch.multiscale.ladder import Ladder
from lrsearch.schedules import Schedule
from lrsearch.training.loop import Pack
from lrsearch.training.task import Task
from lrsearch_lenet.multiscale.model import GRIDS
from lrsearch_lenet.multiscale.task import multiscale_mlp

FIRST_TUNING_SEED = 1000


@dataclass(frozen=True)
class Recipe:
    family: str
    peak: float
    momentum: float
    epochs: int
    ladder: Ladder

    def __str__(self) -> str:
        ladder = self.ladder
        boosts = "" if len(ladder.grids) == 1 else f", coarse {ladder.coarse:.3g}, factor {ladder.factor:g}"
        return f"{self.family}, peak {self.peak:g}, {self.epochs} epochs{boosts}"


@dataclass(frozen=True)
class Result:
    history: list[SimpleNamespace]
    test_score: float
    smoothness: float

    def seconds_until(self, field: str, target: float, grid: int | None = None) -> float:
        """The CPU time to the end of the first epoch that reaches `target`, or infinity."""
        epochs = (e for e in self.history if getattr(e, field) >= target and grid in (None, e.grid))
        return next((epoch.cpu_seconds for epoch in epochs), math.inf)


def train(task: Task, recipe: Recipe, seed: int, **training: object) -> Result:
    pack = Pack(task, TrainingSettings(epochs=recipe.epochs, **training), "cpu")
    run = pack.add(
        RunSpec(
            Schedule(recipe.family, peak=recipe.peak),
            seed,
            {"momentum": recipe.momentum, "weight_decay": 0.0, **recipe.ladder.params()},
        )
    )
    while not run.finished:
        pack.train_epoch()
    return Result(
        [SimpleNamespace(**epoch.figures()) for epoch in run.history],
        pack.test(run) or 0.0,
        pack.attachments()["pictures"][-1]["smoothness"],
    )


def tuned(recipes: Iterable[Recipe], cost: Callable[[Recipe], float]) -> Recipe:
    costs = {}
    for recipe in recipes:
        costs[recipe] = cost(recipe)
        print(f"  tuning: {recipe}: {costs[recipe]:.4g}", flush=True)
    return min(costs, key=costs.__getitem__)


def spread(values: Iterable[float], digits: int = 3) -> str:
    values = list(values)
    return f"{fmean(values):.{digits}f} ± {stdev(values):.{digits}f}"


def report(name: str, recipe: Recipe, results: Sequence[Result], seconds: Sequence[float]) -> None:
    print(f"{name}: {recipe}")
    for grid in recipe.ladder.grids:
        sweeps = [Counter(epoch.grid for epoch in result.history)[grid] for result in results]
        times = [
            epoch.cpu_seconds - earlier.cpu_seconds
            for result in results
            for earlier, epoch in zip(result.history, result.history[1:], strict=False)
            if earlier.grid == epoch.grid == grid
        ]
        each = f", {1000 * median(times):.3g} ms each" if times else ""
        print(f"  sweeps on grid {grid}: median {median(sweeps):g}, {min(sweeps)} to {max(sweeps)}{each}")
    reached = sum(map(math.isfinite, seconds))
    print(f"  reached the goal on {reached} of {len(seconds)} seeds")
    print(f"  CPU seconds to it: median {median(seconds):.3f}, {min(seconds):.3f} to {max(seconds):.3f}")
    print(f"  CPU seconds in all: {spread(result.history[-1].cpu_seconds for result in results)}")
    print(f"  test error: {spread((1 - result.test_score for result in results), 4)}")
    print(f"  smoothness: {spread(result.smoothness for result in results)}")


def compare(
    sides: dict[str, Recipe], results: dict[str, list[Result]], seconds: dict[str, list[float]]
) -> None:
    for name, recipe in sides.items():
        report(name, recipe, results[name], seconds[name])
    ratio = median(seconds["direct"]) / median(seconds["multiscale"])
    gains = [
        m.test_score - d.test_score for m, d in zip(results["multiscale"], results["direct"], strict=True)
    ]
    direct, multiscale = (fmean(each.history[-1].cpu_seconds for each in results[name]) for name in sides)
    if ratio:  # 0 if multiscale missed the goal on half the seeds
        print(f"Ratio of the median times to the goal, direct to multiscale: {ratio:.2f}")
    print(f"Ratio of the mean times in all: {direct / multiscale:.2f}")
    print(f"Test error saved, paired: {spread(gains, 4)}, lower on {sum(gain > 0 for gain in gains)} seeds")


def letters(file: str, seeds: int, tuning_seeds: int) -> None:
    """The book's set-up, until all 320 are recognised. A seed picks both the split and the first weights."""

    @cache
    def task(seed: int) -> Task:
        # Validation chooses nothing here, so all but one of the other images are for testing.
        return multiscale_mlp(file, train=320, validation=1, split_seed=seed, outputs="sigmoid")

    def run(recipe: Recipe, seed: int) -> Result:
        return train(task(seed), recipe, seed, batch_size=1, shuffle=False)

    def time_to_all(result: Result) -> float:
        return result.seconds_until("recognised", 1.0, GRIDS[-1])

    def cost(recipe: Recipe) -> float:
        tuning = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + tuning_seeds)
        return median(time_to_all(run(recipe, seed)) for seed in tuning)

    direct = [
        Recipe("constant", peak, 0.5, 200, Ladder(GRIDS[-1:], stop=1.0))
        for peak in (0.025, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2)
    ]
    multiscale = [
        Recipe("constant", peak, 0.5, 200, Ladder(GRIDS, 1.0, 315 / 320, factor, stop=1.0))
        for peak, factor in product((0.2, 0.4, 0.8), (0.25, 0.35, 0.5))
    ]
    sides = {"direct": tuned(direct, cost), "multiscale": tuned(multiscale, cost)}
    results = {name: [run(recipe, seed) for seed in range(seeds)] for name, recipe in sides.items()}
    compare(sides, results, {name: list(map(time_to_all, each)) for name, each in results.items()})


def fashion(seeds: int) -> None:
    """Until the validation accuracy that direct training ends on, for the same seed."""
    task = multiscale_mlp()

    @cache
    def run(recipe: Recipe, seed: int) -> Result:
        return train(task, recipe, seed, batch_size=32)

    def final(recipe: Recipe, seed: int) -> float:
        return run(recipe, seed).history[-1].score

    tuning = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 3)

    def error(recipe: Recipe) -> float:
        return 1 - fmean(final(recipe, seed) for seed in tuning)

    direct = tuned([Recipe("cosine", peak, 0.9, 10, Ladder(GRIDS[-1:])) for peak in (0.05, 0.1, 0.2)], error)

    def time_to_match(recipe: Recipe, seed: int) -> float:
        return run(recipe, seed).seconds_until("score", final(direct, seed))

    def cost(recipe: Recipe) -> float:
        """The time; a recipe that does not get there comes after all that do, by its final error."""
        return min(median(time_to_match(recipe, seed) for seed in tuning), 1000 + error(recipe))

    lengths, rates = ((14, 4 / 7), (20, 0.8)), ((0.1, 1.0), (0.2, 0.7))
    multiscale = tuned(
        [
            Recipe("cosine", peak, 0.9, epochs, Ladder(GRIDS, coarse, factor=factor))
            for (epochs, coarse), (peak, factor) in product(lengths, rates)
        ],
        cost,
    )
    sides = {"direct": direct, "multiscale": multiscale}
    results = {name: [run(recipe, seed) for seed in range(seeds)] for name, recipe in sides.items()}
    seconds = {name: [time_to_match(recipe, seed) for seed in range(seeds)] for name, recipe in sides.items()}
    compare(sides, results, seconds)
    for name, recipe in sides.items():
        print(f"Final validation accuracy, {name}: {spread((final(recipe, s) for s in range(seeds)), 4)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    data = parser.add_subparsers(dest="data", required=True)
    own = data.add_parser("letters")
    own.add_argument("file")
    own.add_argument("--tuning-seeds", type=int, default=7)
    data.add_parser("fashion")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    if arguments.data == "letters":
        letters(arguments.file, arguments.seeds, arguments.tuning_seeds)
    else:
        fashion(arguments.seeds)


if __name__ == "__main__":
    main()
