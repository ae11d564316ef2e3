"""Compare searchers by the fresh-seed test score of their picks, for the same training.

python -m benchmarks.search record --label now --repeats 10 --shard 0/2
python -m benchmarks.search report --picture search.png
python -m benchmarks.search sweep
python -m benchmarks.search lengths
python -m benchmarks.search claims
python -m benchmarks.search carry --repeats 8
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import optuna
import torch

from benchmarks.search import records
from benchmarks.search.claims import claims
from benchmarks.search.lengths import lengths
from benchmarks.search.report import draw, table
from benchmarks.search.runner import BUDGETS, record_missing
from benchmarks.search.searchers import PEERS
from benchmarks.search.searchers.carrying import CARRYING
from benchmarks.search.searchers.own import own_search
from benchmarks.search.summary import summarise
from benchmarks.search.sweep import sweep
from benchmarks.search.tasks import TASKS
from benchmarks.search.tasks.task import Task


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
    options.command(options)


def _record(options: argparse.Namespace) -> None:
    searchers = {name: PEERS[name] for name in options.peers}
    if options.label:
        searchers[f"lrsearch {options.label}"] = partial(own_search, pack=options.pack)
    if not searchers:
        raise SystemExit("Nothing to record: name a peer, or give --label.")
    budgets = sorted(set(options.budgets))
    for new in record_missing(
        options.results, _tasks(options), searchers, options.repeats, options.shard, budgets
    ):
        _tell(new)


def _carry(options: argparse.Namespace) -> None:
    for name, (searcher, budgets) in CARRYING.items():
        for new in record_missing(
            options.results, _tasks(options), {name: searcher}, options.repeats, options.shard, budgets
        ):
            _tell(new)


def _tell(new: records.Record) -> None:
    print(f"repeat {new['repeat']}, {new['task']}, {new['searcher']}: {new['cpu_seconds']} s", flush=True)


def _report(options: argparse.Namespace) -> None:
    if not (summary := summarise(records.read(options.results), TASKS)):
        raise SystemExit(f"{options.results} holds no records.")
    print(table(summary, TASKS))
    if options.picture:
        draw(summary, TASKS, options.picture)


def _describe(lines: Callable[[Task], Iterator[str]], options: argparse.Namespace) -> None:
    for task in _tasks(options):
        print(*lines(task), sep="\n", flush=True)


def _tasks(options: argparse.Namespace) -> list[Task]:
    allowed = {name: task for name, task in TASKS.items() if options.held_out or not task.held_out}
    for name in set(options.tasks or ()) - allowed.keys():
        raise SystemExit(f"{name} is held out until the search's design is final. Then add --held-out.")
    return [task for name, task in allowed.items() if name in (options.tasks or allowed)]


def _shard(text: str) -> tuple[int, int]:
    index, _, shards = text.partition("/")
    if not (index.isdecimal() and shards.isdecimal() and int(index) < int(shards)):
        raise argparse.ArgumentTypeError(f"must be K/N with K from 0 to N - 1, as in 0/2; got {text!r}")
    return int(index), int(shards)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.search", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    record = commands.add_parser("record", help="run the searches that the results file lacks")
    record.set_defaults(command=_record)
    record.add_argument("--label", help="also run lrsearch's own search, and record it under this label")
    record.add_argument("--pack", type=int, default=1, help="runs that lrsearch may train at once")
    record.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all")
    record.add_argument("--budgets", nargs="+", type=int, default=BUDGETS, help="in full runs")
    carry = commands.add_parser(
        "carry", help="record searches that start from one at a quarter of the length"
    )
    carry.set_defaults(command=_carry)
    carry.add_argument("--results", type=Path, default=records.RESULTS.with_stem("results-carried"))
    for command in (record, carry):
        command.add_argument("--repeats", type=int, default=10)
        command.add_argument(
            "--shard", type=_shard, default=(0, 1), help="K/N: this process's part of the work"
        )
    report = commands.add_parser("report", help="print the table, and draw the picture")
    report.set_defaults(command=_report)
    report.add_argument("--picture", type=Path)
    look = commands.add_parser("sweep", help="show each task's best peak, noise and cost")
    look.set_defaults(command=partial(_describe, sweep))
    check = commands.add_parser("claims", help="train what the model calls as good as the answer, or worse")
    check.set_defaults(command=partial(_describe, claims))
    longer = commands.add_parser("lengths", help="show how the best peak and weight decay move with length")
    longer.set_defaults(command=partial(_describe, lengths), tasks=None, held_out=False)
    for command in (record, report):
        command.add_argument("--results", type=Path, default=records.RESULTS)
    for command in (record, carry, look, check):
        command.add_argument("--tasks", nargs="+", choices=TASKS, help="default: all that are not held out")
        command.add_argument("--held-out", action="store_true", help="allow the held-out tasks too")
    return parser


if __name__ == "__main__":
    main()
