"""What `tune` adds to a run of about 10 s: python -m benchmarks.own_loop

Each trial trains a small net under lrsearch and then again without it, so that both meet the same machine.
The time between two trials counts as lrsearch's.
"""

import time
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from tempfile import TemporaryDirectory

import torch
from torch import nn

import lrsearch
from tests.support.postgres import Postgres

SECONDS, TRIALS, REPORTS = 10, 7, 20


def timed_run(steps: int, make_scheduler: Callable, report: Callable[[float], None]) -> float:
    started = time.perf_counter()
    model = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 256))
    optimizer = torch.optim.AdamW(model.parameters())
    scheduler = make_scheduler(optimizer, steps)
    for step in range(1, steps + 1):
        inputs = torch.randn(64, 256)
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs), inputs).backward()
        optimizer.step()
        scheduler.step()
        if step % (steps // REPORTS) == 0 or step == steps:
            report(-time.time())  # Each run beats the last, so the pruner judges all and stops none.
    return time.perf_counter() - started


def plain_run(steps: int) -> float:
    return timed_run(steps, torch.optim.lr_scheduler.CosineAnnealingLR, lambda score: None)


def measure(storage: str, steps: int) -> str:
    calls = []

    def train(trial: lrsearch.LoopTrial) -> None:
        started = time.perf_counter()
        tuned = timed_run(trial.steps, trial.scheduler, trial.report)
        calls.append((started, tuned, plain_run(trial.steps), time.perf_counter()))

    overrides = {"schedules.peak": 1e-3, "schedules.families": ["wsd"], "confirm.seeds": 0}
    study = {"name": "cost", "direction": "minimize", "steps": steps, "trials": TRIALS + 1}
    lrsearch.tune(train, **study, overrides=overrides, storage=storage)
    gaps = [after[0] - before[3] for before, after in pairwise(calls[1:])]
    shares = [(tuned + gap) / plain - 1 for (_, tuned, plain, _), gap in zip(calls[2:], gaps, strict=True)]
    return (
        f"{median(shares):+.1%} (from {min(shares):+.1%} to {max(shares):+.1%}) on runs of "
        f"{median(call[2] for call in calls[1:]):.1f} s and {steps} updates; {median(gaps) * 1e3:.0f} ms "
        "between runs"
    )


def main() -> None:
    torch.set_num_threads(1)
    plain_run(100)
    steps = REPORTS * round(SECONDS * 200 / plain_run(200) / REPORTS)
    with TemporaryDirectory() as folder, Postgres(durable=True) as server:
        print("SQLite:", measure(f"sqlite:///{folder}/cost.db", steps), flush=True)
        print("PostgreSQL:", measure(server.new_database(), steps))


if __name__ == "__main__":
    main()
