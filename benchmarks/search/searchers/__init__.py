"""A searcher is a function from a trainer and budgets, in full runs, to an answer for each budget."""

from collections.abc import Callable, Sequence

from benchmarks.search.searchers.grid import cosine_grid
from benchmarks.search.searchers.stock_optuna import gp_cosine, random_search, tpe_hyperband, tpe_median
from benchmarks.search.trainer import Answer, Trainer

type Searcher = Callable[[Trainer, Sequence[int]], dict[int, Answer]]

PEERS: dict[str, Searcher] = {
    "random": random_search,
    "cosine-grid": cosine_grid,
    "tpe-median": tpe_median,
    "tpe-hyperband": tpe_hyperband,
    "gp-cosine": gp_cosine,
}
