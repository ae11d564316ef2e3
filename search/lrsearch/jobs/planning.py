"""Takes the confirmation from look to look. Any worker may, once the search or a look has ended."""

from dataclasses import replace

from lrsearch.records.state import Confirmation
from lrsearch.results.summary import Summary
from lrsearch.store.study import StoredStudy
from lrsearch.strategy.agenda import Agenda
from lrsearch.strategy.confirming import first_look, next_look
from lrsearch.strategy.sampling import Sampling


def plan_confirmation(study: StoredStudy, agenda: Agenda, sampling: Sampling) -> None:
    """One step, for an agenda that `needs_planning`. The caller holds the lock."""
    plan = agenda.plan
    if plan and agenda.plan_is_too_dear:
        # Back to the last look that ended. What has run since is there for the next to use.
        plan = None if agenda.verdict_is_stale else agenda.confirmed
    if plan is None or not plan.seeds or _wants_other_candidates(plan, agenda):
        study.record(plan=first_look(agenda, sampling.by_prediction(agenda)))
        return
    # A look's verdict holds whatever follows, as its share of the risk is its own.
    study.record(confirmed=plan)
    verdict = Summary(study).verdict
    decision = verdict and verdict.decision
    unsettled = [candidate.number for candidate in decision.unsettled] if decision else []
    following = next_look(agenda, plan, unsettled, decision.seeds_needed if decision else None)
    study.record(plan=following or replace(plan, final_for=agenda.terms))


def _wants_other_candidates(plan: Confirmation, agenda: Agenda) -> bool:
    return plan.final_for is not None and plan.final_for["finalists"] != agenda.terms["finalists"]
