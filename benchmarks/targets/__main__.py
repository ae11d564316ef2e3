"""python -m benchmarks.targets [PART ...]"""

import argparse
import os
import tempfile
from pathlib import Path

import optuna
import torch
from threadpoolctl import threadpool_limits

from benchmarks.plain import hardware
from benchmarks.targets.answer import answer
from benchmarks.targets.checks import checks
from benchmarks.targets.interfaces import commands, workers
from benchmarks.targets.training import gpu, scoring, updates
from benchmarks.targets.upkeep import reports, scale
from lrsearch.training.devices import available_cores

PARTS = {
    part.__name__: part for part in (answer, updates, scoring, gpu, scale, reports, checks, workers, commands)
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Print a table of every speed goal's figures.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}. Default: all.")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - PARTS.keys():
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    torch.set_num_threads(1)
    threadpool_limits(1)  # As in a worker. Idle threads spin, which would count as CPU time.
    os.environ["OMP_NUM_THREADS"] = "1"
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(f"{available_cores()} cores of {hardware()}.\n\n| What | Measured |\n|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[name](Path(folder)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
