"""The user's own schedule, and what is known of the gain over it."""

from dataclasses import dataclass

from lrsearch.records.trials import RUINED
from lrsearch.results.summary import Summary
from lrsearch.results.wording import gain_text
from lrsearch.schedules import Schedule


@dataclass(frozen=True)
class OwnSchedule:
    name: str
    schedule: Schedule
    standing: str


def own_schedule(summary: Summary) -> OwnSchedule | None:
    """`today`, or else the first that is named. Among named schedules alone, none is the user's own."""
    settings = summary.definition.settings
    if not (settings.trials and (name := settings.schedules.todays_name)):
        return None
    return OwnSchedule(name, settings.schedules.named[name], _standing(summary, name))


def _standing(summary: Summary, name: str) -> str:
    trial, text = (
        next((each for each in summary.agenda.results if each.name == name), None),
        summary.score_text,
    )
    if trial is None:
        return "has no result yet."
    if trial.outcome in RUINED or trial.score is None:
        return "diverged or died in its first run."
    decision = summary.decision
    if decision and decision.winner.number == trial.number:
        return f"has the best mean, {text(decision.winner.score)}."
    for comparison in decision.comparisons if decision else ():
        if decision and comparison.baseline.number == trial.number and (gain := comparison.gain):
            mean = text(comparison.baseline.score)
            return f"averages {mean}. Over it, {decision.winner.name} has {gain_text(gain, text)}."
    standing, answer = f"gave {text(trial.score)} on one seed.", summary.answer
    if answer and answer is not trial and answer.score is not None:
        lead = text(summary.definition.task.sign * (answer.score - trial.score), signed=True)
        standing += f" Over it, trial {answer.number} has a gain of {lead}, which is partly luck."
    return standing
