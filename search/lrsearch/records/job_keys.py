"""A job is one run that a study owes. Its key, `KIND/...`, says why it is run.

named/NAME              a schedule from `[schedules.named]`; named:N/NAME once the name has meant another
sampled/N               the sampler's choice
baseline/NAME/N         the model's choice among one baseline's schedules
probe/lowest            the lowest peak of the range, once all else has diverged
confirm/TRIAL/N         a finalist on its Nth fresh seed

Stored studies may also have `sweep` and `rematch`, which are baselines, and `opening`, which is sampled.
"""


def kind_of(job: str) -> str:
    return job.partition("/")[0].partition(":")[0]


def schedule_name(job: str) -> str | None:
    return job.partition("/")[2] if kind_of(job) == "named" else None


def is_confirmation(job: str) -> bool:
    return kind_of(job) == "confirm"


def keeps_attachments(job: str) -> bool:
    """They are large, so only each finalist's first confirmation run stores them."""
    return is_confirmation(job) and job.endswith("/0")


def is_searched(job: str) -> bool:
    """Whether the job is a point of the search space, and so counts against the budget."""
    return kind_of(job) not in ("named", "confirm")


def may_prune(job: str) -> bool:
    return kind_of(job) in ("sampled", "opening")
