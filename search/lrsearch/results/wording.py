"""The verdict in plain words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import MOST_SEEDS
from lrsearch.config.spaces import position_in
from lrsearch.records.definition import StudyDefinition
from lrsearch.records.trials import RUINED, Outcome
from lrsearch.results.commands import extend_command
from lrsearch.results.comparison import Finding, Gain
from lrsearch.results.scores import ScoreFormat
from lrsearch.results.tables import params_text
from lrsearch.results.verdict import Candidate, Comparison, Decision, Sentence
from lrsearch.schedules import Range
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.budget import FIRST_SEEDS

FEWEST_FOR_A_BASELINE = 2
EDGE = 0.05
"""A value within this share of a range's end is at its edge."""

STALE = Sentence(
    "This verdict is stale: the search has been extended or changed since. The next confirmation replaces it."
)
ON_TEST_DATA = Sentence("No verdict: these schedules were scored on the test data, which chooses nothing.")
COVERAGE = (
    "The intervals cover seed noise only, on this validation set, and allow for every comparison and look."
)
NONE_FINISHED = Sentence("No verdict: no confirmation run finished.")


def gain_text(gain: Gain, score_text: ScoreFormat) -> str:
    mean, low, high = (score_text(value, signed=True) for value in (gain.mean, gain.low, gain.high))
    return f"a gain of {mean} (95% interval {low} to {high})"


def ruin_caveats(candidates: Sequence[Candidate]) -> Iterator[str]:
    for candidate in candidates:
        for verb, seeds in (("diverged", candidate.diverged), ("died", candidate.dead)):
            if seeds:
                yield f"{_called(candidate)} {verb} on {seeds} seed(s), which its mean omits."


@dataclass(frozen=True)
class Wording:
    """A decision, and what it takes to put it in words."""

    decision: Decision
    candidates: Sequence[Candidate]
    study: StoredStudy
    margin: float
    score_text: ScoreFormat
    spent: float
    is_stale: bool

    def headline(self) -> str:
        recommended, unclear = self.decision.recommended, self.decision.unclear
        if self._keeps_named():
            return (
                f"{'No clear gain was found: keep' if self.decision.unsettled else 'Keep'} {recommended.name}"
            )
        if unclear:
            return f"No clear gain over {' or '.join(baseline.name for baseline in unclear)} was found"
        return f"Use {recommended.name}"

    def sentences(self) -> Iterator[Sentence]:
        yield Sentence(self._advice())
        yield from self._runner_up()
        yield from map(self._finding, self.decision.comparisons)
        if not self.decision.comparisons and not self.decision.winner.is_baseline:
            missing = (
                self.study.settings.technique.variant(self.study.settings.technique.plain())
                or "constant or cosine"
            )
            why = (
                "the budget had no room for one"
                if self.study.settings.budget
                else f"the search has no finished {missing} trial"
            )
            yield Sentence(f"It was measured against no baseline: {why}.")
        yield from self._left_out()
        yield from self._costs()

    def caveats(self) -> Iterator[str]:
        decision, study = self.decision, self.study
        yield from ruin_caveats(self.candidates)
        yield from self._unconfirmed_rates()
        yield from self._guessed_params()
        if study.settings.loop and all(candidate.ignores_seed for candidate in self.candidates):
            yield "The seed changed no score. If the function has random parts, draw them from trial.seed."
        searched = [trial for trial in study.trials if trial.name is None and trial.is_eligible]
        finished = Counter(trial.group for trial in searched if trial.score is not None)
        for name in (c.baseline.name for c in decision.comparisons if not c.baseline.is_named):
            if finished[name] < FEWEST_FOR_A_BASELINE:
                yield f"The {name} baseline is the best of only {finished[name]}, so it may be poorly tuned."
        tried = {trial.spec.schedule.family for trial in searched}
        untried = sorted(set(study.settings.schedules.families) - tried)
        if searched and untried and study.settings.sampler != "curve":  # The model needs no trial of each.
            yield f"The budget left no trial for: {', '.join(untried)}."
        for trial in searched:
            if trial.number in (decision.winner.number, decision.recommended.number):
                for name, end, limit in edges(study.definition, trial.spec):
                    yield (
                        f"Trial {trial.number}'s {name} is at the {end} edge of its range ({limit:g}): "
                        "a wider range may hold something better, and the study keeps its trials if you "
                        "widen it."
                    )
        if decision.comparisons:
            yield COVERAGE

    def _keeps_named(self) -> bool:
        """Among named schedules alone, none is the one that the user has."""
        return self.decision.recommended.is_named and not all(c.is_named for c in self.candidates)

    def _advice(self) -> str:
        winner, recommended = self.decision.winner, self.decision.recommended
        among = " of those that diverged or died least" if any(c.ruined for c in self.candidates) else ""
        scored = f"{self.score_text(winner.score)} over {len(winner.scores)} fresh seeds"
        best = f"has the best mean {self.study.definition.task.metric}{among}, {scored}"
        if recommended is winner:
            why = f"it {best}"
        elif recommended.is_named:
            why = f"the winner, {_called(winner)}, did not clearly beat it"
        else:
            why = f"it is simpler than the winner, {_called(winner)}, and as good"
        if self._keeps_named():
            pause = ", as" if self.decision.unsettled else ":"
            return f"{self.headline()} (trial {recommended.number}){pause} {why}."
        if self.decision.unclear:
            return f"{self.headline()}. The best bet is {_called(recommended)}: {why}."
        return f"Use {_called(recommended)}: {why}."

    def _runner_up(self) -> Iterator[Sentence]:
        if runner_up := self.decision.runner_up:
            outlook = (
                "More seeds may yet show a gain." if runner_up.is_close else "It cannot gain the margin."
            )
            against = _as_baseline(self.decision.winner)
            yield Sentence(
                f"Against {against}, {_called(runner_up.candidate)} has "
                f"{gain_text(runner_up.gain, self.score_text)}. {outlook}"
            )

    def _finding(self, comparison: Comparison) -> Sentence:
        winner, recommended = self.decision.winner, self.decision.recommended
        baseline, gain = comparison.baseline, comparison.gain
        found = f"Against {_as_baseline(baseline)}, {winner.name} is {comparison.finding}"
        if gain is None:
            return Sentence(f"{found}: they finished fewer than two seeds in common.")
        if gain.finding is Finding.EQUIVALENT:
            found += f" within {self.margin:.3g}"
        found += f", with {gain_text(gain, self.score_text)}"

        if (
            gain.finding is Finding.EQUIVALENT
            and recommended in (baseline, winner)
            and recommended.is_baseline
        ):
            advice = "keep" if recommended.is_named else "use the simpler"
            return Sentence(f"{found}, so {advice} {recommended.name}.")
        if gain.finding is not Finding.UNDECIDED:
            return Sentence(f"{found}.")
        if gain.mean < 0 and baseline.ruined:
            verb = "diverges" if baseline.diverged else "dies"
            return Sentence(f"{found}: {baseline.name} scores better, but sometimes {verb}.")
        if gain.seeds_needed is None:
            return Sentence(f"{found}. Even {MOST_SEEDS:,} seeds could not tell that from the margin.")
        if self.study.settings.budget is not None and baseline not in self.decision.unsettled:
            return Sentence(f"{found}, which has no bearing on the advice.")
        command = extend_command(self.study, "seeds", gain.seeds_needed)
        if self.study.settings.budget is not None:
            runs = len(self.decision.unsettled) * (gain.seeds_needed - baseline.seeds)
            # Of a budget that is more than doubled, the search takes its part.
            command = extend_command(self.study, "budget", math.ceil(max(self.spent + runs, 2 * runs)))
        return Sentence(f"{found}. About {gain.seeds_needed} seeds in all would probably settle it:", command)

    def _left_out(self) -> Iterator[Sentence]:
        """Why a named schedule is no candidate."""
        entered = {candidate.number for candidate in self.candidates}
        rivals = [trial for trial in self.study.trials if trial.number in entered]
        latest = {trial.name: trial for trial in self.study.trials if trial.name and trial.is_eligible}
        for name in self.study.settings.schedules.named:
            trial = latest.get(name)
            if trial and trial.number in entered:
                continue
            if trial and trial.outcome in RUINED:
                verb = "died" if trial.outcome is Outcome.DEAD else "diverged"
                yield Sentence(f"Your schedule {name} {verb} in its first run, and was not compared.")
            elif (
                trial and trial.score is not None and (twin := next(filter(trial.is_same_run, rivals), None))
            ):
                yield Sentence(f"Your schedule {name} has the same rates as {twin.name or twin.group}.")
            elif self.study.settings.budget and not self.is_stale and (not trial or trial.score is not None):
                command = extend_command(self.study, "budget", math.ceil(self.spent + 1 + FIRST_SEEDS))
                yield Sentence(f"The budget had no room to compare your schedule {name}:", command)

    def _costs(self) -> Iterator[Sentence]:
        """The best candidate with the study's technique beside the best without, whichever has won."""
        timed = [c for c in self.candidates if c.cpu_seconds is not None]
        used, plain = (next((c for c in timed if c.uses_technique is uses), None) for uses in (True, False))
        if used and plain:
            yield Sentence(
                f"In {used.cpu_seconds:.3g} s of CPU time a run, {_called(used)} reached {used.metric} "
                f"{self.score_text(used.score)}; in {plain.cpu_seconds:.3g} s, {_called(plain)} reached "
                f"{self.score_text(plain.score)}."
            )

    def _guessed_params(self) -> Iterator[str]:
        """A gain over the user's schedule may be owed to a value that the user never trained with."""
        named = [each.baseline for each in self.decision.comparisons if each.baseline.is_named]
        for param in self.study.definition.first_settings.run_params() if named else ():
            if param.is_shared and _is_guessed(param.space, self._space_now(param.name)):
                yield (
                    f"Your own schedule ran with {params_text({param.name: named[0].params[param.name]})}, "
                    "the middle of its range. A range's key `today` gives it the value that you use."
                )

    def _space_now(self, name: str) -> object:
        return next(param.space for param in self.study.settings.run_params() if param.name == name)

    def _unconfirmed_rates(self) -> Iterator[str]:
        """In a study of format 1, the controllers of each confirmation run acted anew."""
        chosen = self.decision.recommended
        runs = (t for t in self.study.confirmation_trials if t.job.startswith(f"confirm/{chosen.number}/"))
        trial = next(trial for trial in self.study.trials if trial.number == chosen.number)
        if not all(trial.is_same_run(run) for run in runs if run.score is not None):
            yield f"{_called(chosen)} was confirmed with rates of each seed's own, not with those exported."


def edges(definition: StudyDefinition, spec: RunSpec) -> Iterator[tuple[str, str, float]]:
    """The parameters that lie at an end of their range, where the range could have gone further."""
    values = spec.values()
    for param in definition.params(spec.schedule.family):
        moves = param.name == "peak" and definition.settings.moves_peak
        if isinstance(space := param.space, Range) and param.name in values and not moves:
            position = position_in(space, values[param.name])
            if position <= EDGE and space.low != param.limits[0]:
                yield param.name, "lower", space.low
            elif position >= 1 - EDGE and space.high != param.limits[1]:
                yield param.name, "upper", space.high


def _is_guessed(*spaces: object) -> bool:
    return all(isinstance(space, Range) and space.today is None for space in spaces)


def _as_baseline(candidate: Candidate) -> str:
    return f"your schedule {candidate.name}" if candidate.is_named else f"the best {candidate.name} schedule"


def _called(candidate: Candidate) -> str:
    return f"{candidate.name} (trial {candidate.number})"
