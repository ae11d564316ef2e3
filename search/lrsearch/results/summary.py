"""Everything that can be said about a study at one moment."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from statistics import fmean

from lrsearch.errors import LrsearchError
from lrsearch.records.state import Confirmation
from lrsearch.records.trials import FAULTS, RUINED, Outcome, Trial
from lrsearch.results import learning, wording
from lrsearch.results.effects import Effect, effects_of
from lrsearch.results.leaderboard import Place, leaderboard
from lrsearch.results.notes import study_notes
from lrsearch.results.scores import ScoreFormat
from lrsearch.results.tables import params_text
from lrsearch.results.verdict import Candidate, Decision, Sentence, Verdict, decide, in_order
from lrsearch.schedules.export import Tuning
from lrsearch.store.roster import WorkerEntry, read_workers
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.margin import Margin, margin_near

_BEYOND_CHANCE = 3


def counts_text(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count) or "no trials"


class Summary:
    """Refreshes the study once, and works out the rest on demand."""

    def __init__(self, study: StoredStudy) -> None:
        study.refresh()
        self.study = study
        self.definition = study.definition
        self.agenda = Agenda(study)
        self.all_trials = study.trials + study.confirmation_trials
        self.on_test_data = study.settings.training.scored_on == "test"

    @cached_property
    def counts(self) -> dict[str, int]:
        return self.count_outcomes(self.study.trials)

    def count_outcomes(self, trials: Iterable[Trial]) -> dict[str, int]:
        counts = Counter(map(self.outcome_of, trials))
        return {outcome.value: counts[outcome] for outcome in Outcome}

    def outcome_of(self, trial: Trial) -> Outcome:
        """With no worker left, nobody writes down that a trial is lost."""
        is_lost = trial.outcome is Outcome.RUNNING and trial.worker not in self.workers
        return Outcome.LOST if is_lost else trial.outcome

    @cached_property
    def leaderboard(self) -> list[Place]:
        return leaderboard(self.agenda)

    @cached_property
    def workers(self) -> dict[int, WorkerEntry]:
        """Those that seem alive, by their numbers."""
        grace = self.definition.settings.faults.grace
        return {number: each for number, each in read_workers(self.study).items() if each.seems_alive(grace)}

    @cached_property
    def last_failure(self) -> Trial | None:
        failed = [trial for trial in self.all_trials if trial.outcome in FAULTS]
        return max(failed, key=lambda trial: trial.id, default=None)

    @property
    def given_up(self) -> int:
        """Jobs that failed on every retry."""
        return len(self.agenda.search.given_up) + len(self.agenda.reruns.given_up)

    @cached_property
    def top(self) -> Trial | None:
        """The best single trial: Optuna's `best_trial`, unless a changed question has left that outside."""
        ranking = self.agenda.ranking
        if len(ranking) < 2 or ranking[0].score != ranking[1].score:
            return ranking[0] if ranking else None
        # Optuna leaves a tie to the database's row order, so only Optuna can say whom it picks.
        with self.study.database.explaining():
            number = self.study.database.storage.get_best_trial(self.study.search.study_id).number
        return next((t for t in ranking if t.number == number and t.score == ranking[0].score), ranking[0])

    @property
    def decision(self) -> Decision | None:
        """That of a current verdict, if there is one."""
        return self.verdict.decision if self.verdict and not self.verdict.stale else None

    @property
    def recommended(self) -> Trial | None:
        return self.trial(self.decision.recommended.number) if self.decision else None

    @property
    def favourite(self) -> Trial | None:
        """The trial with the best predicted score, where a budget had no room for a confirmation."""
        plan = self.agenda.plan
        return self.trial(plan.candidates[0]) if plan and not plan.seeds else None

    @property
    def answer(self) -> Trial | None:
        return self.recommended or self.favourite or self.top

    @cached_property
    def effects(self) -> list[Effect]:
        """How much each choice in the answer matters, once the model has enough to go by."""
        return self.find_effects()

    @property
    def find_effects(self) -> Callable[[], list[Effect]]:
        """The same for later. It holds no database, so it may be sent to another process."""
        if not self.answer or self.on_test_data or self.nothing_learnt:
            return list
        margin = margin_near(self.definition, self.answer.score or 0.0)
        margin = Margin(self.verdict.margin) if self.verdict and self.recommended else margin
        return partial(effects_of, self.agenda.search, self.answer, margin)

    @cached_property
    def notes(self) -> list[str]:
        return list(study_notes(self.study, self.agenda))

    @property
    def reason(self) -> str:
        """Why the answer is the answer, as a clause."""
        if self.favourite and not self.recommended:
            return "the best by the search's forecast, unconfirmed"
        if not (decision := self.decision):
            return "the top single trial, unconfirmed"
        if decision.unclear and not decision.recommended.is_named:
            return "the best bet, though with no clear gain"
        return "as the verdict recommends"

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Those of the last confirmation, best first."""
        done = self.agenda.confirmed
        return in_order(
            [self._candidate(done, number) for number in done.candidates] if done else [],
            self.definition.task.sign,
        )

    @cached_property
    def search_text(self) -> ScoreFormat:
        """For where only the search's scores are shown."""
        return ScoreFormat(self._leading_scores())

    @cached_property
    def score_text(self) -> ScoreFormat:
        shown = (self._leading_scores(), [candidate.score for candidate in self.candidates])
        return max(map(ScoreFormat, filter(None, shown)), key=lambda each: each.places, default=ScoreFormat())

    @cached_property
    def nothing_learnt(self) -> str | None:
        """Why no schedule can be advised, if the results so far say that training does not work."""
        task, results, ranking = self.definition.task, self.agenda.search.results, self.agenda.ranking
        if results and all(trial.outcome in RUINED for trial in results.values()):
            counts = counts_text(self.counts)
            found = f"the study {self.study.name!r} has no finished trial yet: {counts}"
            found += ". A dead run gives one answer to every example" if self.counts[Outcome.DEAD] else ""
            return f"Nothing learnt, so there is no advice: {found}. {learning.CAUSES}"
        if not ranking or self.on_test_data:
            return None
        if self.candidates and not self.agenda.verdict_is_stale:
            if (score := self.candidates[0].score) is None:
                ruined = "every confirmation run diverged or died"
                failed = any(candidate.ruined for candidate in self.candidates)
                return (
                    f"Nothing learnt, so there is no advice: {ruined}. {learning.CAUSES}" if failed else None
                )
            winner = self.candidates[0]
            searched = self.trial(winner.number).curve("score")[-1]
            learnt = learning.beats_untrained(task, list(winner.scores.values()), searched)
        else:
            scores = [trial.curve("score")[-1] for trial in ranking]
            score, learnt = scores[0], learning.search_beats_untrained(task, scores)
        if learnt:
            return None
        return (
            f"Nothing learnt more than the untrained model, so there is no advice: the best {task.metric} is "
            f"{self.score_text(score)}, and untrained models reach "
            f"{self.score_text(learning.best_untrained(task))}. {learning.CAUSES}"
        )

    @cached_property
    def verdict(self) -> Verdict | None:
        confirmed, task = self.agenda.confirmed, self.definition.task
        if confirmed is None:
            return None
        candidates = self.candidates
        margin = margin_near(self.definition, candidates[0].score or 0.0).given(candidates[0].spread or 0.0)
        decision = None
        if not (self.on_test_data or self.nothing_learnt):
            decision = decide(candidates, task.sign, margin, confirmed.next_risk())
        headline, caveats, stale = "No verdict", [], self.agenda.verdict_is_stale
        if decision:
            words = wording.Wording(
                decision, candidates, self.study, margin, self.score_text, self.agenda.spent, stale
            )
            headline, sentences, caveats = words.headline(), list(words.sentences()), list(words.caveats())
        elif self.nothing_learnt:
            sentences = [Sentence(self.nothing_learnt)]
        else:
            sentences = [wording.ON_TEST_DATA if self.on_test_data else wording.NONE_FINISHED]
        return Verdict(
            candidates=tuple(candidates),
            seeds=confirmed.seeds,
            margin=margin,
            decision=decision,
            headline=headline,
            stale=stale,
            sentences=(wording.STALE, *sentences) if stale else tuple(sentences),
            caveats=(*caveats, *self.notes),
        )

    def trial(self, number: int) -> Trial:
        trials = self.study.trials
        if found := next((trial for trial in trials if trial.number == number), None):
            return found
        held = f"trials {trials[0].number} to {trials[-1].number}" if trials else "no trials"
        raise LrsearchError(f"The study {self.study.name!r} has no trial {number}: it holds {held}.")

    def reruns(self, candidate: int) -> dict[int, Trial]:
        """A candidate's confirmation runs, by the index of their seed."""
        confirmed, results = self.agenda.confirmed, self.agenda.reruns.results
        jobs = (
            {seed: confirmed.job(candidate, seed) for seed in range(confirmed.seeds_of(candidate))}
            if confirmed
            else {}
        )
        return {seed: results[job] for seed, job in jobs.items() if job in results}

    def tuning(self, trial: Trial) -> Tuning:
        """The conditions under which this trial's schedule was found."""
        settings, params = self.definition.settings, trial.spec.params
        epochs = settings.training.epochs
        return Tuning(
            optimizer=settings.training.optimizer or self.definition.task.own_optimizer,
            **{param.name: params[param.name] for param in settings.run_params() if param.is_shared},
            **({} if settings.training.steps else {"epochs": epochs}),
            total_steps=trial.updates,
            **settings.technique.conditions(params, trial.curves, trial.updates // epochs),
        )

    def tuned_for(self, trial: Trial) -> str:
        tuning = vars(self.tuning(trial))
        settings = self.definition.settings
        values = {param.name: tuning[param.name] for param in settings.run_params() if param.is_shared}
        listed = params_text(values | {f"{settings.training.unit}s": settings.training.length})
        conditions = ", ".join(filter(None, [tuning["optimizer"], listed]))
        return " ".join(filter(None, [f"Tuned for {conditions}.", trial.description]))

    def _leading_scores(self) -> list[float | None]:
        """The top trials' and the leaderboard's, best first."""
        top = [trial.score for trial in self.agenda.ranking[:3]]
        return top + [place.score for place in self.leaderboard]

    def _candidate(self, done: Confirmation, number: int) -> Candidate:
        trial, reruns = self.trial(number), self.reruns(number)
        finished = [run for run in reruns.values() if run.outcome is Outcome.FINISHED]
        times = [seconds for run in finished for seconds in run.curve("cpu_seconds")[-1:]]
        return Candidate(
            number=number,
            name=trial.name or trial.group,
            schedule=trial.schedule,
            # A family enters once, with its best trial, so any searched constant or cosine is the baseline.
            is_baseline=trial.is_baseline or trial.name is not None,
            scores={seed: run.score for seed, run in reruns.items() if run.score is not None},
            test_scores=[run.test_score for run in reruns.values() if run.test_score is not None],
            diverged=sum(run.outcome is Outcome.DIVERGED for run in reruns.values()),
            cpu_seconds=fmean(times) if times else None,
            uses_technique=trial.uses_technique,
            metric=trial.metric,
            params=self.definition.settings.outline(trial.spec.params),
            dead=sum(run.outcome is Outcome.DEAD for run in reruns.values()),
            is_named=trial.name is not None,
            group=trial.group,
            ignores_seed=_went_alike(finished),
            is_dropped=done.seeds_of(number) < done.seeds,
            risk=done.risk_at(done.seeds_of(number)),
        )


def _went_alike(runs: list[Trial]) -> bool:
    """By the training loss. A loop shows only scores, of which a few may agree by chance."""
    if losses := [loss for run in runs for loss in run.curve("loss")[-1:]]:
        return all(math.isclose(loss, losses[0], rel_tol=1e-6) for loss in losses)
    curves = [run.curve("score") for run in runs]
    return all(curve == curves[0] for curve in curves) and sum(map(len, curves[1:])) >= _BEYOND_CHANCE
