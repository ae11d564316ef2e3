"""Everything that can be said about a study at one moment."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from statistics import fmean

from lrsearch.config.ladder import boost_epochs
from lrsearch.errors import LrsearchError
from lrsearch.results import wording
from lrsearch.results.leaderboard import Place, leaderboard
from lrsearch.results.standing import Standing
from lrsearch.results.verdict import Candidate, Verdict, decide, in_order
from lrsearch.schedules.export import MultiscaleTuning, Tuning
from lrsearch.study.roster import WorkerEntry, read_workers
from lrsearch.study.stored import StoredStudy
from lrsearch.study.trials import Outcome, Trial


def count_outcomes(trials: Iterable[Trial]) -> dict[str, int]:
    counts = Counter(trial.outcome for trial in trials)
    return {outcome.value: counts[outcome] for outcome in Outcome}


def counts_text(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count) or "no trials"


class Summary:
    """Refreshes the study once, and works out the rest on demand."""

    def __init__(self, study: StoredStudy) -> None:
        study.refresh()
        self.study = study
        self.header = study.header
        self.standing = Standing(study)
        self.all_trials = study.trials + study.confirmation_trials
        self.on_test_data = study.settings.training.scored_on == "test"

    @cached_property
    def counts(self) -> dict[str, int]:
        return count_outcomes(self.study.trials)

    @cached_property
    def leaderboard(self) -> list[Place]:
        return leaderboard(self.standing)

    @cached_property
    def workers(self) -> list[WorkerEntry]:
        return list(read_workers(self.study).values())

    @cached_property
    def last_failure(self) -> Trial | None:
        failed = [trial for trial in self.all_trials if trial.outcome in (Outcome.LOST, Outcome.CRASHED)]
        return max(failed, key=lambda trial: trial.id, default=None)

    @property
    def given_up(self) -> int:
        """Jobs that failed on every retry."""
        return len(self.standing.search.given_up) + len(self.standing.reruns.given_up)

    @cached_property
    def top(self) -> Trial | None:
        """The best single trial: the same as Optuna's `best_trial`."""
        ranking = self.standing.ranking
        if len(ranking) < 2 or ranking[0].accuracy != ranking[1].accuracy:
            return ranking[0] if ranking else None
        # Optuna leaves a tie to the database's row order, so only Optuna can say whom it picks.
        with self.study.database.explaining():
            number = self.study.database.storage.get_best_trial(self.study.search.study_id).number
        return next((trial for trial in ranking if trial.number == number), ranking[0])

    @property
    def recommended(self) -> Trial | None:
        """What a current verdict recommends, if there is one."""
        if self.verdict is None or self.verdict.stale or self.verdict.decision is None:
            return None
        return self.trial(self.verdict.decision.recommended.number)

    @cached_property
    def verdict(self) -> Verdict | None:
        confirmed, settings, sign = self.standing.confirmed, self.header.settings, self.header.task.sign
        if confirmed is None:
            return None
        candidates = in_order([self._candidate(number) for number in confirmed.candidates], sign)
        decision = None if self.on_test_data else decide(candidates, sign, settings.confirm.margin)
        sentences, caveats = [wording.ON_TEST_DATA if self.on_test_data else wording.NONE_FINISHED], []
        if decision:
            sentences = list(wording.decision_sentences(decision, candidates, self.study))
            sentences += wording.multiscale_sentences(candidates, self.study)
            caveats = list(wording.caveats(decision, candidates, self.study))
        stale = self.standing.verdict_is_stale
        return Verdict(
            candidates=tuple(candidates),
            seeds=confirmed.seeds,
            margin=settings.confirm.margin,
            decision=decision,
            stale=stale,
            sentences=(wording.STALE, *sentences) if stale else tuple(sentences),
            caveats=tuple(caveats),
        )

    def trial(self, number: int) -> Trial:
        trials = self.study.trials
        if found := next((trial for trial in trials if trial.number == number), None):
            return found
        held = f"trials {trials[0].number} to {trials[-1].number}" if trials else "no trials"
        raise LrsearchError(f"The study {self.study.name!r} has no trial {number}: it holds {held}.")

    def reruns(self, candidate: int) -> dict[int, Trial]:
        """A candidate's confirmation runs, by the index of their seed."""
        confirmed, results = self.standing.confirmed, self.standing.reruns.results
        jobs = {seed: confirmed.job(candidate, seed) for seed in range(confirmed.seeds)} if confirmed else {}
        return {seed: results[job] for seed, job in jobs.items() if job in results}

    def tuning(self, trial: Trial) -> Tuning:
        """The conditions under which this trial's schedule was found."""
        training = self.header.settings.training
        tuning = Tuning(
            optimizer=training.optimizer,
            momentum=trial.spec.momentum,
            weight_decay=trial.spec.weight_decay,
            batch_size=training.batch_size,
            epochs=training.epochs,
            total_steps=self.header.task.updates,
        )
        if trial.spec.ladder is None:
            return tuning
        steps = tuning.total_steps // tuning.epochs
        return MultiscaleTuning(
            **vars(tuning),
            grids=list(trial.spec.ladder.grids),
            boost_steps=[epoch * steps for epoch in boost_epochs(trial.curve("grid"))],
            trained_steps=trial.epochs * steps,
        )

    def _candidate(self, number: int) -> Candidate:
        trial, reruns = self.trial(number), self.reruns(number)
        finished = [run for run in reruns.values() if run.outcome is Outcome.FINISHED]
        times = [seconds for run in finished for seconds in run.curve("cpu_seconds")[-1:]]
        return Candidate(
            number=number,
            name=trial.name or trial.entrant,
            schedule=trial.schedule,
            # A family enters once, with its best trial, so any searched constant or cosine is the baseline.
            is_baseline=trial.is_baseline,
            scores={seed: run.accuracy for seed, run in reruns.items() if run.accuracy is not None},
            test_scores=[run.test_accuracy for run in reruns.values() if run.test_accuracy is not None],
            diverged=sum(run.outcome is Outcome.DIVERGED for run in reruns.values()),
            cpu_seconds=fmean(times) if times else None,
            boosts=trial.boosts,
        )
