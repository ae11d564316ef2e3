"""A user's multiscale task that trains in milliseconds: signals of 8 samples, on grids of 2, 4 and 8."""

from dataclasses import replace

import torch
from torch import nn

import lrsearch


def net(grid):
    return nn.Sequential(nn.Linear(grid, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 2))


def coarsen(signals, grid):
    return signals.unflatten(1, (grid, -1)).mean(2)


def boost(name, values, grid, kind):
    ratio = grid // values.shape[1]
    return values.repeat_interleave(ratio, dim=1) / (ratio if kind == "weights" else 1)


def task():
    signals = torch.randn(392, 8, generator=torch.Generator().manual_seed(0))
    labels = (signals[:, :4].sum(1) + signals[:, 4] - signals[:, 5] > 0).long()
    return lrsearch.Task(
        model=lambda: net(8),
        train=(signals[:96], labels[:96]),
        validation=(signals[96:296], labels[96:296]),
        test=(signals[296:], labels[296:]),
        multiscale=lrsearch.Multiscale(grids=(2, 4, 8), model=net, prepare=coarsen, boost=boost),
    )


def on_ladder(spec, ladder):
    return replace(spec, params={**spec.params, **ladder.params()})
