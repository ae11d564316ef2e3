"""A study's progress, workers and failures, as plain data."""

from statistics import fmean
from typing import Any

from lrsearch.passwords import hide_secrets
from lrsearch.records.accuracy import with_accuracy
from lrsearch.records.ledger import busy_seconds
from lrsearch.results.commands import resume_command
from lrsearch.results.summary import Summary


def phase(summary: Summary) -> str:
    if summary.agenda.done:
        return "done"
    return "searching" if summary.agenda.search_left else "confirming"


def status(summary: Summary) -> dict[str, Any]:
    agenda, study, failure = summary.agenda, summary.study, summary.last_failure
    best = agenda.ranking[0].score if agenda.ranking else None
    running = [*agenda.search.running.values(), *agenda.reruns.running.values()]
    return {
        "study": study.name,
        "task": study.settings.task,
        "phase": phase(summary),
        "budget": study.settings.budget or study.settings.trials,
        "budget_unit": "runs" if study.settings.budget else "trials",
        "spent": agenda.spent,
        "trials_left": agenda.search_left,
        "counts": summary.counts,
        "confirmation": {
            "left": agenda.confirmation_left,
            "counts": summary.count_outcomes(study.confirmation_trials),
        },
        "given_up": summary.given_up,
        **with_accuracy({"best_score": best}, study.definition.task.metric),
        "best_text": summary.search_text(best),
        "devices": sorted({trial.attributes["device"] for trial in summary.all_trials}),
        "workers": [
            {
                "number": worker.number,
                "host": worker.host,
                "pid": worker.pid,
                "device": worker.device,
                "engine": worker.engine,
                "running": sum(trial.worker == worker.number for trial in running),
            }
            for worker in summary.workers.values()
        ],
        "resume": None if agenda.done or summary.workers else resume_command(study),
        "last_failure": failure
        and {
            "trial": failure.number,
            "kind": failure.outcome,
            "message": hide_secrets(failure.failure or ""),
        },
    }


def seconds_left(summary: Summary) -> float | None:
    """A forecast from the pace so far, the confirmation included. None until there is a pace."""
    agenda, study = summary.agenda, summary.study
    results = list(agenda.search.results.values())
    runs_done = sum(trial.progress for trial in summary.all_trials)
    if not results or not runs_done:
        return None
    pace = busy_seconds(summary.all_trials) / runs_done

    under_way = sum(trial.progress for trial in agenda.search.running.values())
    each = 1 if study.settings.budget else fmean(trial.progress for trial in results)
    search = pace * max(0.0, agenda.search_left * each - under_way)
    if study.settings.timeout:
        search = min(search, max(0.0, study.settings.timeout - busy_seconds(study.trials)))
    under_way = sum(trial.progress for trial in agenda.reruns.running.values())
    return search + pace * max(0, agenda.confirmation_left - under_way)
