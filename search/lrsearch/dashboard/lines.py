"""Which schedules the figures follow, and how each is told from the others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lrsearch.dashboard.colours import dash_style, dashes, family_colour
from lrsearch.records.trials import RESULTS, Outcome, Trial
from lrsearch.results.summary import Summary
from lrsearch.strategy.agenda import baseline_trials, best_of_each_group

TOP_TRIALS = 3
TOP_FAMILIES = 4
MOST_LINES = 12


@dataclass(frozen=True)
class Line:
    trial: Trial
    runs: Sequence[Trial]
    """The trial itself, or its confirmation runs."""
    dash: str
    leads: bool
    """Whether it is the study's answer."""
    outcome: Outcome

    @property
    def colour(self) -> str:
        return family_colour(self.trial.family)

    @property
    def label(self) -> str:
        label, outcome = trial_label(self.trial), self.outcome
        return label if outcome is Outcome.FINISHED else f"{label} ({outcome})"


def trial_label(trial: Trial) -> str:
    return trial.name or f"{trial.group} #{trial.number}"


def score_name(summary: Summary) -> str:
    return f"{summary.definition.settings.training.scored_on.capitalize()} {summary.definition.task.metric}"


def score_title(summary: Summary) -> str:
    return score_name(summary) + ", lower is better" * (summary.definition.task.sign < 0)


def answer(summary: Summary) -> Trial | None:
    """The trial that `lrsearch best` gives. Test data chooses nothing, so a study scored on it has none."""
    return None if summary.on_test_data or summary.nothing_learnt else summary.answer


def answer_lines(summary: Summary) -> list[Line]:
    """The answer, beside the winner if that is another, and the baselines."""
    if not (chosen := answer(summary)) or not summary.definition.settings.trials:
        return candidate_lines(summary) or top_lines(summary)
    decision = summary.decision
    winner = [summary.trial(decision.winner.number)] if decision else []
    ranking = summary.agenda.ranking
    own = summary.definition.settings.schedules.todays_name
    todays = [trial for trial in summary.agenda.results if own and trial.name == own][:1]
    baselines = [trial for trial in ranking if trial.name][:TOP_TRIALS] + baseline_trials(ranking)
    if decision:
        baselines = [summary.trial(comparison.baseline.number) for comparison in decision.comparisons]
    return _lines(summary, [chosen, *winner, *todays, *baselines][:MOST_LINES])


def top_lines(summary: Summary, *, running: bool = True) -> list[Line]:
    """The top trials, the best of the top families, the baselines and the named schedules.

    Until a trial finishes, the latest ones stand in.
    """
    ranking = summary.agenda.ranking
    if not ranking:
        outcomes = (*RESULTS, Outcome.RUNNING) if running else RESULTS
        latest = [
            trial for trial in summary.study.trials if trial.outcome in outcomes and not trial.spec.length
        ]
        return _lines(summary, latest[-TOP_TRIALS - TOP_FAMILIES :])
    bests = list(best_of_each_group(ranking).values())[:TOP_FAMILIES]
    named = [trial for trial in ranking if trial.name]
    chosen = filter(None, [answer(summary)])
    trials = [*chosen, *ranking[:TOP_TRIALS], *bests, *baseline_trials(ranking), *named]
    return _lines(summary, list(dict.fromkeys(trials))[:MOST_LINES])


def candidate_lines(summary: Summary) -> list[Line]:
    """Each candidate of the verdict, with the confirmation runs that it finished."""
    candidates = summary.verdict.candidates if summary.verdict else ()
    lines = _lines(summary, [summary.trial(candidate.number) for candidate in candidates])
    return [replace(line, runs=_finished_reruns(summary, line.trial)) for line in lines]


def _finished_reruns(summary: Summary, trial: Trial) -> list[Trial]:
    return [run for run in summary.reruns(trial.number).values() if run.outcome is Outcome.FINISHED]


def _lines(summary: Summary, trials: Iterable[Trial]) -> list[Line]:
    unique, chosen = list(dict.fromkeys(trials)), answer(summary)
    earlier: Counter[str] = Counter()
    styles = {}
    # Named schedules go by their order in the study file, so that each keeps its dashes in every figure.
    for trial in sorted(unique, key=lambda trial: trial.number if trial.name else -1):
        styles[trial] = dash_style(dashes(earlier[trial.family]))
        earlier[trial.family] += 1
    return [
        Line(trial, [trial], styles[trial], trial is chosen, summary.outcome_of(trial)) for trial in unique
    ]
