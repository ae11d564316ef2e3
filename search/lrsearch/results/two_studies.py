"""One study's answer against another's, over the fresh seeds of their confirmations."""

from dataclasses import asdict, replace
from typing import Any

from lrsearch.config.settings import MOST_SEEDS, ConfirmSettings
from lrsearch.errors import LrsearchError
from lrsearch.records.definition import TaskSummary
from lrsearch.records.fingerprints import Fingerprint, differing_parts
from lrsearch.results.commands import extend_command, resume_command
from lrsearch.results.comparison import Finding
from lrsearch.results.scores import ScoreFormat
from lrsearch.results.summary import Summary
from lrsearch.results.verdict import Candidate, Sentence, in_order, metric_step, paired_gain
from lrsearch.results.wording import COVERAGE, gain_text, ruin_caveats


class StudyComparison:
    """Nothing is trained. Each answer was picked by these same seeds, so the interval allows for every pair
    of candidates that might have been the two answers.
    """

    def __init__(self, first: Summary, second: Summary) -> None:
        _check_alike(first, second)
        summaries = {summary.study.name: summary for summary in (first, second)}
        task = first.definition.task
        self.metric = task.metric
        self.answers = in_order([_answer(summary) for summary in summaries.values()], task.sign)
        """The better first, each under the name of its study."""
        ahead, behind = self.answers
        self.margin = min(summary.verdict.margin for summary in summaries.values() if summary.verdict)
        next_risk = min(
            each.agenda.confirmed.next_risk() for each in (first, second) if each.agenda.confirmed
        )
        pairs, step = len(first.candidates) * len(second.candidates), metric_step(self.answers)
        if not (gain := paired_gain(ahead, behind, task.sign, pairs, self.margin, step, next_risk)):
            raise LrsearchError("The two answers have finished fewer than two seeds in common.")
        self.gain = gain
        """Of the first answer over the second."""
        self.finding = gain.finding
        self.better = ahead.name if gain.finding is Finding.BETTER else None
        self.seeds = len(ahead.scores.keys() & behind.scores.keys())
        self.score_text = ScoreFormat([ahead.score, behind.score])

        within = f" within {self.margin:.3g}" * (gain.finding is Finding.EQUIVALENT)
        are_shared = first.definition.settings.seed == second.definition.settings.seed
        found = (
            f"Against {behind.name}, {ahead.name} is {gain.finding}{within}, with "
            f"{gain_text(gain, self.score_text)} in {task.metric} over {self.seeds} "
            f"{'paired fresh seeds' if are_shared else 'fresh seeds each'}."
        )
        self.sentences = (Sentence(found), *self._ways_to_settle(summaries))
        self.caveats = (*ruin_caveats(self.answers), *_unchecked(first, second), COVERAGE)

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.sentences), *self.caveats])

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        plain = {name: getattr(self, name) for name in ("metric", "better", "seeds", "margin")}
        answers = [
            {"study": each.name, "schedule": each.schedule.to_dict(), "scores": list(each.scores.values())}
            | {name: getattr(each, name) for name in ("number", "params", "score", "spread")}
            for each in self.answers
        ]
        return plain | asdict(self.gain) | {"answers": answers, "text": str(self)}

    def _ways_to_settle(self, summaries: dict[str, Summary]) -> list[Sentence]:
        ahead, behind = self.answers
        if self.finding is not Finding.UNDECIDED:
            return []
        if self.gain.mean < 0 and behind.ruined > ahead.ruined:
            return [Sentence(f"{behind.name} scores better, but sometimes diverges or dies.")]
        if (needed := self.gain.seeds_needed) is None:
            return [Sentence(f"Even {MOST_SEEDS:,} seeds could not tell that from the margin.")]
        return [
            Sentence(
                f"About {needed} seeds in all would probably settle it, and {answer.name} has "
                f"{answer.seeds}:",
                # An answer that later looks went on without gets more only in a look beyond those.
                extend_command(summary.study, "seeds", max(needed, summary.agenda.confirmed.seeds + 1)),
            )
            for answer in self.answers
            if answer.seeds < needed and (summary := summaries[answer.name]).agenda.confirmed
        ]


def _answer(summary: Summary) -> Candidate:
    study = summary.study
    if summary.nothing_learnt:
        raise LrsearchError(f"{study.name}: {summary.nothing_learnt}")
    if summary.decision:
        return replace(summary.decision.recommended, name=study.name, is_dropped=False)
    if summary.agenda.done:
        seeds = max(ConfirmSettings().seeds, study.settings.confirm.seeds)
        cure = f"Give it some: {extend_command(study, 'seeds', seeds)}"
    else:
        cure = f"Let it finish first: {resume_command(study)}"
    raise LrsearchError(f"The answer of the study {study.name!r} has not run on fresh seeds. {cure}")


def _check_alike(first: Summary, second: Summary) -> None:
    names = f"{first.study.name!r} and {second.study.name!r}"
    if first.study.name == second.study.name:
        raise LrsearchError(f"Name two different studies; got {names}.")
    for summary in (first, second):
        if summary.on_test_data:
            raise LrsearchError(f"{summary.study.name!r} was scored on the test data, which chooses nothing.")
    ours, theirs = first.definition.task, second.definition.task
    if (ours.metric, ours.direction) != (theirs.metric, theirs.direction):
        raise LrsearchError(
            f"The studies {names} cannot be compared, as their metrics differ: one is to {ours.direction} "
            f"{ours.metric}, the other to {theirs.direction} {theirs.metric}."
        )
    for part in differing_parts(_scoring(ours), _scoring(theirs)):
        raise LrsearchError(f"The studies {names} cannot be compared, as they differ in their {part}.")


def _scoring(task: TaskSummary) -> Fingerprint:
    """What decides a model's score. How the inputs are prepared is the model's own affair."""
    parts = task.fingerprint or {}
    held = {name: each for name, each in parts.get("data", {}).items() if name.startswith("validation")}
    read = parts.get("augmentation or preparation", {}).items()
    return {
        "validation data": held
        | {name: each for name, each in read if name.startswith("validation targets")},
        # Its measures are named after the parameters too.
        "metric": {name.partition(" {")[0]: each for name, each in parts.get("metric", {}).items()},
    }


def _unchecked(first: Summary, second: Summary) -> list[str]:
    ours, theirs = (_scoring(each.definition.task)["validation data"] for each in (first, second))
    if ours.keys() & theirs.keys():
        return []
    return [
        "This holds only if both score the same validation data in the same way, which they do not record."
    ]
