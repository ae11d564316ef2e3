"""The answer that `lrsearch.best` and `lrsearch.run` return."""

from dataclasses import asdict
from functools import cached_property, partial
from typing import Any, Literal

from lrsearch.errors import LrsearchError
from lrsearch.records.accuracy import AccuracyNames, with_accuracy
from lrsearch.records.trials import Trial
from lrsearch.results.effects import Effect
from lrsearch.results.summary import Summary, counts_text
from lrsearch.results.verdict import Candidate, Verdict
from lrsearch.schedules.export import export
lazy from lrsearch.results.picture import as_html


class Best(AccuracyNames):
    """What the verdict recommends or, until there is a current verdict, the top single trial."""

    def __init__(self, summary: Summary) -> None:
        if summary.nothing_learnt:
            raise LrsearchError(summary.nothing_learnt)
        if summary.top is None:
            counts = counts_text(summary.counts)
            problem = f"The study {summary.study.name!r} has no finished trial yet: {counts}."
            if summary.counts["finished"]:
                problem = (
                    f"The study {summary.study.name!r} has no finished trial within what it searches now."
                )
                problem = " ".join([problem, *summary.notes])
            if summary.last_failure:
                problem += f"\nThe last failure: {summary.last_failure.failure}"
            raise LrsearchError(problem)
        chosen = summary.answer or summary.top
        self._trials = summary.study.trials
        self._find_effects = summary.find_effects
        self.study = summary.study.name
        self.metric = summary.definition.task.metric
        self.direction = summary.definition.task.direction
        self.scored_on = summary.definition.settings.training.scored_on
        """"test" for fixed schedules trained on all the data. The top one is then no recommendation."""
        self.chosen_by: Literal["verdict", "forecast", "top trial"] = (
            "verdict" if summary.recommended else "forecast" if summary.favourite else "top trial"
        )
        self.spent = summary.agenda.spent
        """All the study's training, in full runs, retries aside."""
        self.notes = summary.notes
        """On the budget, and on what else has guided the search. A verdict has them among its caveats."""
        self.reason = summary.reason
        self.score_text = summary.score_text
        """Writes a score with the digits that tell this study's apart."""
        self.number = chosen.number
        self.score = chosen.curve("score")[-1]
        """Its validation score in the search. The verdict's candidates have the mean over fresh seeds."""
        self.schedule = chosen.schedule
        self.seed = chosen.spec.seed
        """The seed on which it gave that score."""
        self.params = summary.definition.settings.chosen(chosen.spec.params)
        """The values of `[params]`, and of the searched settings of `[training]`."""
        self.tuning = summary.tuning(chosen)
        """The optimizer, every parameter and the length that go with the schedule."""
        self.tuned_for = summary.tuned_for(chosen)
        """The same in words."""
        self.top = summary.top
        """The best single trial, whatever the verdict says."""
        self.verdict = summary.verdict
        self.leaderboard = summary.leaderboard
        self.given_up = summary.given_up
        """Trials that failed on every retry, and so have no result."""

    def __repr__(self) -> str:
        found = f"{self.schedule.label()}, {self.metric} {self.score_text(self.score)}"
        return f"<Best of {self.study!r}, by {self.chosen_by}: trial {self.number}, {found}>"

    def _repr_html_(self) -> str:
        return as_html(self)

    @cached_property
    def effects(self) -> list[Effect]:
        """How much each choice in the answer matters, by the search's model. Each prints as a sentence."""
        return self._find_effects()

    @property
    def trials(self) -> list[dict[str, Any]]:
        """A row for each trial of the search, as `pandas.DataFrame` takes them."""
        return [_row(trial) for trial in self._trials]

    def export(self, format: str = "torch") -> str:
        """The schedule as the text of a "torch", "json" or "csv" file."""
        if self.scored_on == "test":
            raise LrsearchError(
                f"{self.study!r} was scored on test data, so it has no best schedule to export."
            )
        return export(self.schedule, self.tuning, format)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        top, named = self.top, partial(with_accuracy, metric=self.metric)
        plain = (
            "study",
            "metric",
            "direction",
            "scored_on",
            "chosen_by",
            "number",
            "seed",
            "score",
            "params",
        )
        return named({name: getattr(self, name) for name in (*plain, "spent")}) | {
            "schedule": self.schedule.to_dict(),
            "tuning": vars(self.tuning),
            "top": named({"number": top.number, "score": top.score, "schedule": top.schedule.to_dict()}),
            "leaderboard": [
                named(vars(place) | {"schedule": place.schedule and place.schedule.to_dict()})
                for place in self.leaderboard
            ],
            "verdict": self.verdict and _verdict_data(self.verdict),
            "effects": [effect.to_dict() for effect in self.effects],
            "given_up": self.given_up,
        }


def _row(trial: Trial) -> dict[str, Any]:
    return {
        "number": trial.number,
        "outcome": trial.outcome.value,
        **with_accuracy({"score": trial.score}, trial.metric),
        "epochs": trial.epochs,
        "name": trial.name,
        **trial.spec.values(),
        "schedule": str(trial.schedule),
        "seed": trial.spec.seed,
        "device": trial.attributes["device"],
    }


def _verdict_data(verdict: Verdict) -> dict[str, Any]:
    decision = verdict.decision
    return {
        "text": str(verdict),
        "headline": verdict.headline,
        "stale": verdict.stale,
        "seeds": verdict.seeds,
        "margin": verdict.margin,
        "winner": decision and decision.winner.number,
        "recommended": decision and decision.recommended.number,
        "candidates": [_candidate_data(candidate) for candidate in verdict.candidates],
        "comparisons": [
            {"baseline": c.baseline.name, "finding": c.finding} | (asdict(c.gain) if c.gain else {})
            for c in (decision.comparisons if decision else ())
        ],
    }


def _candidate_data(candidate: Candidate) -> dict[str, Any]:
    fields = (
        "number",
        "name",
        "is_baseline",
        "params",
        "seeds",
        "score",
        "spread",
        "test_score",
        "diverged",
        "dead",
    )
    data = with_accuracy({field: getattr(candidate, field) for field in fields}, candidate.metric)
    if candidate.cpu_seconds is not None:
        data["cpu_seconds"] = candidate.cpu_seconds
    return data | {"schedule": candidate.schedule.to_dict(), "scores": list(candidate.scores.values())}
