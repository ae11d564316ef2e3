"""Chooses what a new trial of the search trains."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState, create_trial

from lrsearch.errors import LrsearchError
from lrsearch.records.carried import Carried
from lrsearch.records.definition import StudyDefinition
from lrsearch.records.trials import Trial
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.carrying import carried_from, guides
from lrsearch.strategy.evidence import EvidenceReader
from lrsearch.strategy.margin import margin_near
from lrsearch.strategy.model.search import CurveSearch, Proposal, Request
from lrsearch.strategy.search_order import SearchJob
from lrsearch.strategy.snapshots import Snapshots


class Sampling:
    """Whichever sampler the study has, the model tunes the baselines and ranks the finalists."""

    def __init__(self, definition: StudyDefinition) -> None:
        self._snapshots, self._evidence = Snapshots(definition), EvidenceReader(definition)
        self.space, task = self._snapshots.space, definition.task
        untrained = task.sign * fmean(task.untrained) if task.untrained else None
        spanned, carried = definition.spanned_params(), guides(definition.carried, definition.settings, task)
        self._search = CurveSearch(self.space, definition.settings.seed, untrained, spanned, carried)
        self._made_for = definition.revision, task.untrained

    def is_outdated(self, definition: StudyDefinition) -> bool:
        return self._made_for != (definition.revision, definition.task.untrained)

    def propose(self, agenda: Agenda, job: SearchJob, seed: int) -> Proposal:
        """Under a budget, the search may end once no run is likely to gain the margin."""
        settings = agenda.definition.settings
        if "peak" in job.fixed or not (settings.sampler == "curve" or job.fixed):
            learns = settings.sampler == "tpe" and not job.fixed
            return Proposal(self.by_optuna(agenda.search.trials if learns else None, job.fixed, seed))
        is_scarce = settings.budget is not None
        short = job.short_length and job.short_length / settings.training.length
        may_end = is_scarce and agenda.ranking and not job.fixed
        margin = margin_near(agenda.definition, agenda.ranking[0].score or 0.0) if may_end else None
        request = Request(job.fixed, short, margin, is_scarce)
        return self._search.propose(self._evidence.of_ledger(agenda.search), seed, request)

    def by_prediction(self, agenda: Agenda) -> list[Trial]:
        """The ranking, by the score that many seeds would give."""
        trials, finished = (
            {trial.number: trial for trial in agenda.ranking},
            self._evidence.of_results(agenda.ranking),
        )
        return [
            trials[number]
            for number in self._search.ranked(self._evidence.of_ledger(agenda.search), finished)
        ]

    def to_carry(self, agenda: Agenda, name: str, answer: Trial | None = None) -> Carried:
        """What this study, which has that name and any confirmed `answer`, can pass on to another."""
        if not agenda.ranking:
            raise LrsearchError(
                f"The study {name!r} has no finished trial yet, so it has nothing to pass on."
            )
        [best] = self._evidence.of_results([answer] if answer else self.by_prediction(agenda)[:1])
        return carried_from(
            name, agenda.definition.task.updates, best, self._evidence.of_ledger(agenda.search)
        )

    def by_optuna(
        self, trials: Sequence[Trial] | None, fixed: Mapping[str, Any], seed: int
    ) -> dict[str, Any]:
        """TPE's choice given `trials`, or else a random one."""
        sampler = (RandomSampler if trials is None else TPESampler)(seed=seed)
        study = self._snapshots.study(self._snapshots.of_stored(trials or ()))
        new = create_trial(state=TrialState.RUNNING)
        together = sampler.sample_relative(study, new, sampler.infer_relative_search_space(study, new))

        def value(name: str, distribution: BaseDistribution) -> Any:
            if name in fixed:
                return fixed[name]
            drawn = (
                together[name]
                if name in together
                else sampler.sample_independent(study, new, name, distribution)
            )
            return self.space.value(name, drawn)

        family = value("family", self.space.family_distribution)
        others = (each for each in self.space.distributions(family).items() if each[0] != "family")
        return {"family": family} | {name: value(name, distribution) for name, distribution in others}
