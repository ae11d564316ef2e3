"""The overview's sections. Each is a function, listed in `SECTIONS`, and a template of its name beside it."""

import math
from collections.abc import Callable
from typing import Any

from lrsearch.config.settings import ConfirmSettings
from lrsearch.dashboard.colours import family_colour
from lrsearch.dashboard.curves import rates_figure, training_figure
from lrsearch.dashboard.effects import as_good_band, effect_figures
from lrsearch.dashboard.lines import answer, answer_lines, candidate_lines, top_lines
from lrsearch.dashboard.own_schedule import own_schedule
from lrsearch.dashboard.scatter import MOST_MARKS, peak_figures, progress_figure
from lrsearch.dashboard.trial_table import trial_table
from lrsearch.multiscale.overview import multiscale
from lrsearch.results.best import Best
from lrsearch.results.commands import command, extend_command
from lrsearch.results.status import seconds_left
from lrsearch.results.summary import Summary
from lrsearch.results.verdict import Verdict
from lrsearch.strategy.budget import FIRST_SEEDS

Values = dict[str, Any]
"""What a section's template needs. A function that returns None leaves its section out."""


def verdict(summary: Summary) -> Values:
    chosen, lines = answer(summary), answer_lines(summary)
    return {
        "chosen": chosen,
        "rates": rates_figure(summary, lines, as_good_band(summary, chosen) if chosen else ())
        if lines
        else None,
        "own": own_schedule(summary),
        "lines": candidate_lines(summary),
        "across": summary.verdict and _gain_scale(summary.verdict),
        "add_seeds": _adding_seeds(summary),
    }


def effects(summary: Summary) -> Values | None:
    chosen = answer(summary)
    return (
        {"chosen": chosen, "figures": effect_figures(summary, chosen)} if chosen and summary.effects else None
    )


def confirmation(summary: Summary) -> Values | None:
    lines = candidate_lines(summary)
    # After a search, the top trials have just shown these rates.
    rates = not summary.definition.settings.trials
    return {"curves": training_figure(summary, lines, rates=rates), "lines": lines} if lines else None


def trials(summary: Summary) -> Values | None:
    lines = top_lines(summary)
    # Without a search, the confirmation shows the same schedules over more seeds.
    repeated = summary.verdict and not summary.definition.settings.trials
    if repeated or not any(line.trial.epochs for line in lines):
        return None
    return {"curves": training_figure(summary, lines)}


def leaderboard(summary: Summary) -> Values | None:
    if not summary.leaderboard or (summary.verdict and summary.on_test_data):
        return None
    most = max(place.finished + place.pruned + place.diverged + place.dead for place in summary.leaderboard)
    return {"places": [(place, family_colour(place.family)) for place in summary.leaderboard], "most": most}


def peaks(summary: Summary) -> Values | None:
    figures = peak_figures(summary)
    most = max((max(p.finished, p.pruned, p.diverged, p.dead) for p in summary.leaderboard), default=0)
    return {"figures": figures, "sample": MOST_MARKS if most > MOST_MARKS else None} if figures else None


def progress(summary: Summary) -> Values:
    return {
        "history": progress_figure(summary) if summary.definition.settings.trials else None,
        "seconds_left": None if summary.agenda.done else seconds_left(summary),
    }


def all_trials(summary: Summary) -> Values | None:
    return {"table": trial_table(summary)} if summary.study.trials else None


def export(summary: Summary) -> Values | None:
    if not (chosen := answer(summary)):
        return None
    return {
        "number": chosen.number,
        "code": Best(summary).export(),
        "command": command(summary.study, "export"),
    }


SECTIONS: tuple[Callable[[Summary], Values | None], ...] = (
    verdict,
    effects,
    multiscale,
    trials,
    confirmation,
    leaderboard,
    peaks,
    progress,
    all_trials,
    export,
)


def _adding_seeds(summary: Summary) -> str:
    settings = summary.definition.settings
    if settings.budget and settings.confirm.seeds:
        return extend_command(summary.study, "budget", max(4 * FIRST_SEEDS, 2 * math.ceil(settings.budget)))
    return extend_command(summary.study, "seeds", ConfirmSettings().seeds)


def _gain_scale(verdict: Verdict) -> Callable[[float], float]:
    """Where a gain lies, in percent of a ruler that holds every interval and the margin."""
    comparisons = verdict.decision.comparisons if verdict.decision else ()
    ends = [end for each in comparisons if each.gain for end in (each.gain.low, each.gain.high)]
    low, high = min([-verdict.margin, *ends]), max([verdict.margin, *ends])
    return lambda gain: round(4 + 92 * (gain - low) / (high - low), 2) if high > low else 50.0
