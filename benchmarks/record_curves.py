"""Record unpruned LeNet runs of random schedules, for `pruning.py` to replay.

python benchmarks/record_curves.py FILE.jsonl --runs 96 --set training.epochs=16
"""

import argparse
import json
from pathlib import Path

import optuna
import torch

from lrsearch.config.overrides import override, parse_assignments
from lrsearch.config.runs import RunSpec, derive_seed
from lrsearch.records.definition import StudyDefinition
from lrsearch.schedules import PEAK
from lrsearch.strategy.sampling import Sampling
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.workers.tasks import summarise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="added to, if it exists")
    parser.add_argument("--runs", type=int, default=96)
    parser.add_argument("--set", action="append", default=[], help="a key of a study file")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    settings = override({}, parse_assignments(arguments.set)).for_optimizer(None)
    task = load_task(settings.task, settings.options)
    pack = Pack(task, settings.training, arguments.device, most_runs=arguments.runs)
    summary = summarise(task, settings, pack, arguments.device, untrained=[])
    sampling = Sampling(StudyDefinition("", settings, summary, settings.schedules.peak or PEAK.search))
    families = settings.schedules.families

    def spec(index: int) -> RunSpec:
        seed = derive_seed(settings.seed, index)
        return sampling.space.spec(
            sampling.propose([], {"family": families[index % len(families)]}, seed), seed
        )

    with arguments.file.open("a+", buffering=1) as file:
        file.seek(0)
        for first in range(len(file.readlines()), arguments.runs, pack.size):
            runs = [pack.add(spec(index)) for index in range(first, min(first + pack.size, arguments.runs))]
            while not all(run.finished for run in runs):
                pack.train_epoch()
            for run in runs:
                pack.remove(run)
                line = {
                    "schedule": run.spec.schedule.label(),
                    "accuracy": [epoch.score for epoch in run.history],
                    "averaged_accuracy": [epoch.averaged_score for epoch in run.history],
                }
                print(json.dumps(line), file=file)


if __name__ == "__main__":
    main()
