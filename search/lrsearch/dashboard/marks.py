"""A trial as a mark in a figure."""

from collections.abc import Sequence
from math import inf
from typing import Any

from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.drawing import literal, rounded, usual_range
from lrsearch.dashboard.lines import trial_label
from lrsearch.records.trials import RUINED, Outcome, Trial
from lrsearch.results.summary import Summary

SYMBOLS = dict.fromkeys(RUINED, "x-thin-open") | {
    Outcome.SHORT: "line-ns-open",
    Outcome.PRUNED: "circle-open",
    Outcome.FINISHED: "circle",
}
_ON_THE_SCALE = (Outcome.FINISHED, Outcome.PRUNED)


class ScoreScale:
    """The scores that an axis shows. A trial beyond them, or short or ruined, sits at the bad end."""

    def __init__(self, summary: Summary, keep: Sequence[float] = ()) -> None:
        scores = [trial.score for trial in summary.agenda.ranking if trial.score is not None]
        self.has_scores = bool(scores)
        self.text = summary.score_text
        # The median trial and the median family set the scale: the worst can be as bad as chance.
        bests = [place.score for place in summary.leaderboard if place.score is not None]
        middles = [each[len(each) // 2] for each in (scores, bests) if each]
        reach = 5 * max((abs(middle - scores[0]) for middle in middles), default=0) or inf
        near = [*(score for score in scores if abs(score - scores[0]) <= reach), *keep]
        self.span = low, high = usual_range(near, keep=near) if scores else (0.0, 1.0)
        inset = 0.04 * (high - low)
        self._ends = low + inset, high - inset
        self._worst = self._ends[0 if summary.definition.task.sign > 0 else 1]

    def place(self, trial: Trial) -> float:
        if trial.outcome not in _ON_THE_SCALE:
            return self._worst
        return min(max(trial.curve("score")[-1], self._ends[0]), self._ends[1])

    def symbol(self, trial: Trial) -> str:
        symbol = SYMBOLS[trial.outcome]
        if trial.outcome in _ON_THE_SCALE and (score := trial.curve("score")[-1]) != self.place(trial):
            return symbol.replace("circle", "triangle-down" if score < self.place(trial) else "triangle-up")
        return symbol.replace("circle", "diamond") if trial.uses_technique else symbol


def marks(trials: Sequence[Trial], scale: ScoreScale) -> dict[str, Any]:
    """A trace for trials of one outcome, short of its x values."""
    outcome = trials[0].outcome
    return {
        "uid": f"marks-{outcome}",
        "y": rounded(map(scale.place, trials)),
        "text": [_hover(trial, scale) for trial in trials],
        "mode": "markers",
        "marker": {
            "color": _one_or_each([family_colour(trial.family) for trial in trials]),
            "symbol": _one_or_each([scale.symbol(trial) for trial in trials]),
            "size": 7,
            "opacity": 0.85 if outcome is Outcome.FINISHED else 0.75,
            "line": {"width": 0 if outcome is Outcome.FINISHED else 1.3},
        },
        "cliponaxis": False,
        "hovertemplate": "%{text}<extra></extra>",
    }


def _one_or_each(values: list[str]) -> str | list[str]:
    return values if len(set(values)) > 1 else values[0]


def _hover(trial: Trial, scale: ScoreScale) -> str:
    what, unit = (
        f"{literal(trial_label(trial))}, peak {trial.spec.schedule.peak:.3g}",
        trial.study.settings.training.unit,
    )
    if trial.outcome in RUINED:
        return f"{what}<br>{trial.outcome}"
    score = scale.text(trial.curve("score")[-1])
    if trial.outcome is Outcome.FINISHED:
        return f"{what}: {score}"
    reached = f"{unit} {trial.positions[-1]:.6g}"
    if trial.outcome is Outcome.SHORT:
        return f"{what}<br>a short run, which ended at {reached}: {score}"
    signal = f"<br>Optuna shows its averaged weights' {scale.text(trial.curve('averaged_score')[-1])}"
    return f"{what}<br>pruned at {reached}: {score}{'' if trial.study.settings.loop else signal}"
