"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Study = Annotated[str, Argument(metavar="STUDY", help="A study file, or a bundled study such as quick.")]
Name = Annotated[str, Argument(metavar="NAME", help="The name of a stored study.")]
StoredAs = Annotated[
    str | None, Option("--name", help="The study's name in the database. Default: the file's.")
]
Storage = Annotated[
    str | None,
    Option(metavar="URL", help="The database. Default: $LRSEARCH_STORAGE, or else sqlite:///lrsearch.db."),
]
Trials = Annotated[int | None, Option(help="Trials in all, over every worker and restart.")]
Budget = Annotated[
    float | None, Option(metavar="RUNS", help="Training in all, in full runs. Replaces --trials.")
]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="Search time in all, over every restart.")]
Workers = Annotated[int | None, Option(help="Processes. Default: one for each GPU, or else for each core.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, or a list such as cuda:0,cuda:2.")]
TaskFile = Annotated[
    str | None,
    Option(metavar="FILE.py:NAME", help="Your copy of the study's task, if it is not an installed one."),
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Replace a key of the study, as in training.epochs=5. Repeatable."
    ),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
