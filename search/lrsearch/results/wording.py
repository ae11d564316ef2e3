"""The verdict in plain words."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from lrsearch.config.ladder import BOOST_PARAMETERS
from lrsearch.config.runs import RunSpec
from lrsearch.config.settings import MOST_SEEDS, names_a_file
from lrsearch.config.spaces import position_in
from lrsearch.results.comparison import Finding
from lrsearch.results.scores import score_text
from lrsearch.results.verdict import Candidate, Comparison, Decision, Sentence
from lrsearch.schedules import FAMILIES, PEAK, WARMUP, Range
from lrsearch.schedules.export import MultiscaleTuning, Tuning
from lrsearch.study.address import parse_storage
from lrsearch.study.contest import FAIR_SWEEP
from lrsearch.study.header import Header
from lrsearch.study.stored import StoredStudy

EDGE = 0.05
"""A value within this share of a range's end is at its edge."""

STALE = Sentence(
    "This verdict is stale: the search has been extended since. The next confirmation replaces it."
)
ON_TEST_DATA = Sentence("No verdict: these schedules were scored on the test data, which chooses nothing.")
NONE_FINISHED = Sentence("No verdict: no confirmation run finished.")

CHOSEN_BY = {"verdict": "as the verdict recommends", "top trial": "the top single trial, unconfirmed"}


def extend_command(study: StoredStudy, *options: str) -> str:
    """The command that continues `study`. It names the storage, but never a password."""
    words = ["lrsearch", "extend", study.name, *options]
    if names_a_file(study.settings.task):
        words += ["--task", study.settings.task]
    if study.database.url != parse_storage(None):
        words += ["--storage", str(study.database)]
    return shlex.join(words)


def decision_sentences(
    decision: Decision, candidates: Sequence[Candidate], study: StoredStudy
) -> Iterator[Sentence]:
    winner, recommended = decision.winner, decision.recommended
    if recommended is winner:
        among = " of those that diverged least" if any(c.diverged for c in candidates) else ""
        scored = f"{score_text(winner.accuracy)} over {len(winner.scores)} fresh seeds"
        why = f"it has the best mean {study.header.task.metric}{among}, {scored}"
    else:
        why = f"it is simpler than the winner, {_called(winner)}, and as good"
    yield Sentence(f"Use {_called(recommended)}: {why}.")
    for comparison in decision.comparisons:
        yield _finding(decision, comparison, study)
    if not decision.comparisons and not winner.is_baseline:
        missing = "direct" if study.settings.multiscale.grids else "constant or cosine"
        yield Sentence(f"It was measured against no baseline: the search has no finished {missing} trial.")


def multiscale_sentences(candidates: Sequence[Candidate], study: StoredStudy) -> Iterator[Sentence]:
    """The best multiscale candidate beside the best direct one, whichever has won."""
    timed = [(c, c.cpu_seconds) for c in candidates if c.cpu_seconds is not None]
    sides = [next((pair for pair in timed if pair[0].boosts is boosts), None) for boosts in (True, False)]
    if sides[0] and sides[1]:
        (multiscale, own), (direct, other) = sides[0], sides[1]
        yield Sentence(
            f"In {own:.3g} s of CPU time a run, {_called(multiscale)} reached {study.header.task.metric} "
            f"{score_text(multiscale.accuracy)}; in {other:.3g} s, {_called(direct)} reached "
            f"{score_text(direct.accuracy)}."
        )


def boosts_sentence(tuning: Tuning) -> str | None:
    """The grids that a schedule was trained on, if it has any."""
    if not isinstance(tuning, MultiscaleTuning):
        return None
    ends = [
        step * tuning.epochs // tuning.total_steps for step in (*tuning.boost_steps, tuning.trained_steps)
    ]
    stages = [f"{grid} until epoch {end}" for grid, end in zip(tuning.grids, ends, strict=False)]
    return f"Trained on grid {', then '.join(stages)}."


def _finding(decision: Decision, comparison: Comparison, study: StoredStudy) -> Sentence:
    baseline, gain, margin = comparison.baseline, comparison.gain, study.settings.confirm.margin
    found = f"Against the best {baseline.name} schedule, {decision.winner.name} is {comparison.finding}"
    if gain is None:
        return Sentence(f"{found}: they finished fewer than two seeds in common.")
    if gain.finding is Finding.EQUIVALENT:
        found += f" within {margin:g}"
    mean, low, high = (score_text(value, signed=True) for value in (gain.mean, gain.low, gain.high))
    found += f", with a gain of {mean} (95% interval {low} to {high})"

    if gain.finding is Finding.EQUIVALENT and decision.recommended in (baseline, decision.winner):
        return Sentence(f"{found}, so use the simpler {decision.recommended.name}.")
    if gain.finding is not Finding.UNDECIDED:
        return Sentence(f"{found}.")
    if gain.mean < 0 and baseline.diverged:
        return Sentence(f"{found}: {baseline.name} scores better, but sometimes diverges.")
    if gain.seeds_needed is None:
        return Sentence(f"{found}. Even {MOST_SEEDS:,} seeds could not tell that from the margin.")
    return Sentence(
        f"{found}. About {gain.seeds_needed} seeds in all would probably settle it:",
        extend_command(study, "--seeds", str(gain.seeds_needed)),
    )


def caveats(decision: Decision, candidates: Sequence[Candidate], study: StoredStudy) -> Iterator[str]:
    for candidate in candidates:
        if candidate.diverged:
            yield f"{_called(candidate)} diverged on {candidate.diverged} seed(s), which its mean omits."
    searched = [trial for trial in study.trials if trial.name is None]
    finished = Counter(trial.entrant for trial in searched if trial.accuracy is not None)
    for name in (comparison.baseline.name for comparison in decision.comparisons):
        if finished[name] < FAIR_SWEEP:
            yield f"The {name} baseline is the best of only {finished[name]}, so it may be poorly tuned."
    if searched and (
        untried := sorted(set(study.settings.schedules.families) - {t.family for t in searched})
    ):
        yield f"The budget left no trial for: {', '.join(untried)}."
    for trial in searched:
        if trial.number in (decision.winner.number, decision.recommended.number):
            for name, end, limit in edges(study.header, trial.spec):
                yield (
                    f"Trial {trial.number}'s {name} is at the {end} edge of its range ({limit:g}): "
                    "a wider range may hold something better."
                )
    if decision.comparisons:
        yield "The intervals cover seed noise only, on this validation set, and allow for every comparison."


def edges(header: Header, spec: RunSpec) -> Iterator[tuple[str, str, float]]:
    """The parameters that lie at an end of their range, where the range could have gone further."""
    family = FAMILIES[spec.schedule.family]
    parameters = {"peak": PEAK, "warmup": WARMUP} | BOOST_PARAMETERS
    parameters |= {f"{family.name}.{name}": parameter for name, parameter in family.parameters.items()}
    values = spec.values()
    for name, space in header.spaces(family.name).items():
        if not isinstance(space, Range) or name not in values:
            continue
        lowest, highest = (parameters[name].low, parameters[name].high) if name in parameters else (0, None)
        position = position_in(space, values[name])
        if position <= EDGE and space.low != lowest:
            yield name, "lower", space.low
        elif position >= 1 - EDGE and space.high != highest:
            yield name, "upper", space.high


def _called(candidate: Candidate) -> str:
    return f"{candidate.name} (trial {candidate.number})"
