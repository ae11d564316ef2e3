"""Made-up scores that depend on a run's curve, as real ones do."""

import math
import random

import numpy as np

from lrsearch.schedules import FAMILIES
from tests.support.studies import Player

EVERYTHING = {"sampler": "curve", "schedules.families": list(FAMILIES), "training.epochs": 8}


def landscape(best_rate=0.03, noise=0.001, diverges_above=math.inf):
    """Best at a mean rate of `best_rate`, for a curve that ends low. A short run scores less."""

    def score(spec):
        if spec.schedule.peak > diverges_above:
            return None
        rates = spec.schedule.rates(100)
        off = math.log(rates.mean() / best_rate)
        luck = random.Random(f"{spec.seed} {spec.schedule.label()}").gauss(0, noise)
        short = 0.05 if spec.length else 0
        return (
            0.9
            - 0.4 * (1 - 1 / (1 + off**2 / 20))
            - 0.02 * np.sqrt(rates[-3:].mean() / rates.mean())
            - short
            + luck
        )

    return score


def play(storage, score, overrides, **more):
    return Player(storage, EVERYTHING | overrides, **more).play(score)


def mean_rate(schedule):
    return schedule.rates(100).mean()
