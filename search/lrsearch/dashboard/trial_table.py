"""Every trial as a row of text. The page sorts them and lays them out."""

from typing import Any

from lrsearch.records.trials import Outcome, Trial
from lrsearch.results.summary import Summary
from lrsearch.results.tables import value_text


def trial_table(summary: Summary) -> dict[str, Any]:
    """Its `columns` are each a heading and whether it holds numbers."""
    settings, trials = summary.definition.settings, summary.study.trials
    params = [
        param.name for param in summary.definition.spanned_params() if param.is_shared and param.is_searched
    ]
    has_signal = not settings.loop and bool(summary.counts[Outcome.PRUNED])
    outlined = list(settings.technique.outline(trials[0].spec.params))
    columns = [
        ("Trial", True),
        ("Kind", False),
        ("Outcome", False),
        (f"Last {summary.definition.task.metric}", True),
        *[("Signal, as in Optuna", True)] * has_signal,
        (f"{settings.training.unit.capitalize()}s", True),
        ("Peak", True),
        ("Warmup", True),
        *((name.replace("_", " ").capitalize(), True) for name in (*params, *outlined)),
        ("Schedule", False),
    ]

    def row(trial: Trial) -> list[str]:
        spec, scores, text = trial.spec, trial.curve("score"), summary.score_text
        signal = trial.curve("averaged_score")[-1] if trial.outcome is Outcome.PRUNED else None
        values = [*map(spec.params.get, params), *settings.technique.outline(spec.params).values()]
        return [
            str(trial.number),
            trial.name or trial.group,
            summary.outcome_of(trial) + ("" if trial.is_eligible else ", outside"),
            text(scores[-1] if scores else None),
            *[text(signal)] * has_signal,
            f"{trial.positions[-1] if scores else 0:.6g}",
            *map(value_text, (spec.schedule.peak, spec.schedule.warmup, *values)),
            trial.schedule.label(),
        ]

    return {"columns": columns, "rows": list(map(row, trials))}
