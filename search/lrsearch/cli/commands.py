"""The commands. Their imports are lazy, which keeps `--help` quick."""

from pathlib import Path
from typing import Annotated

from typer import Abort, Argument, Option, Typer, confirm

import lrsearch
from lrsearch.cli import options, printing
from lrsearch.errors import LrsearchError
from lrsearch.outputs import WEIGHTS, check_output, write_output
lazy from lrsearch.config.overrides import parse_assignments
lazy from lrsearch.dashboard.page import offline_report
lazy from lrsearch.dashboard.plot import plot as draw
lazy from lrsearch.dashboard.server import serve

app = Typer(
    help="Find the learning-rate schedule that wins, and whether it wins by more than seed noise.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def run(
    study: options.Study,
    name: options.StoredAs = None,
    trials: options.Trials = None,
    budget: options.Budget = None,
    timeout: options.Timeout = None,
    assignments: options.Assignments = None,
    workers: options.Workers = None,
    device: options.Device = "auto",
    storage: options.Storage = None,
    fresh: Annotated[bool, Option("--fresh", help="Start anew. A stored study is kept as NAME-1.")] = False,
    start_from: Annotated[
        str | None, Option("--from", metavar="OLD", help="Begin a new study with what this one has learnt.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Start or resume a study, and print the answer."""
    answer = lrsearch.run(
        study,
        name=name,
        trials=trials,
        budget=budget,
        timeout=timeout,
        overrides=parse_assignments(assignments or ()),
        workers=workers,
        device=device,
        storage=storage,
        fresh=fresh,
        start_from=start_from,
    )
    printing.show_best(answer, as_json)


@app.command()
def worker(
    name: options.Name,
    task: options.TaskFile = None,
    workers: options.Workers = None,
    device: options.Device = "auto",
    storage: options.Storage = None,
    as_json: options.Json = False,
) -> None:
    """Join a stored study, from any machine."""
    printing.show_best(
        lrsearch.work(name, task=task, workers=workers, device=device, storage=storage), as_json
    )


@app.command()
def extend(
    name: options.Name,
    trials: options.Trials = None,
    budget: options.Budget = None,
    timeout: options.Timeout = None,
    seeds: Annotated[int | None, Option(help="Confirmation seeds in all.")] = None,
    assignments: options.Assignments = None,
    task: options.TaskFile = None,
    workers: options.Workers = None,
    device: options.Device = "auto",
    storage: options.Storage = None,
    as_json: options.Json = False,
) -> None:
    """Give a stored study more trials, budget, time or seeds, or other ranges."""
    answer = lrsearch.extend(
        name,
        trials=trials,
        budget=budget,
        timeout=timeout,
        seeds=seeds,
        overrides=parse_assignments(assignments or ()),
        task=task,
        workers=workers,
        device=device,
        storage=storage,
    )
    printing.show_best(answer, as_json)


@app.command()
def status(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A stored study. Default: list all.")] = None,
    storage: options.Storage = None,
    as_json: options.Json = False,
) -> None:
    """List studies, or show one's counts, workers and last failure."""
    if name is None:
        printing.show_studies([lrsearch.status(each, storage) for each in lrsearch.studies(storage)], as_json)
    else:
        printing.show_status(lrsearch.status(name, storage), as_json)


@app.command()
def best(name: options.Name, storage: options.Storage = None, as_json: options.Json = False) -> None:
    """Show the best schedule, the leaderboard and the verdict."""
    printing.show_best(lrsearch.best(name, storage), as_json)


@app.command()
def compare(
    first: Annotated[str, Argument(metavar="A", help="The name of a stored study.")],
    second: Annotated[str, Argument(metavar="B", help="Another, with the same metric and validation data.")],
    storage: options.Storage = None,
    as_json: options.Json = False,
) -> None:
    """Say whether one study's answer beats another's by more than seed noise."""
    printing.show_comparison(lrsearch.compare(first, second, storage), as_json)


@app.command()
def rename(
    old: Annotated[str, Argument(metavar="OLD", help="The name of a stored study.")],
    new: Annotated[str, Argument(metavar="NEW", help="Its new name.")],
    storage: options.Storage = None,
) -> None:
    """Rename a study, with its confirmation runs."""
    lrsearch.rename(old, new, storage)
    printing.note(f"Renamed {old!r} to {new!r}.")


@app.command()
def delete(
    name: options.Name,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    storage: options.Storage = None,
) -> None:
    """Delete a study for good, with its confirmation runs."""
    found = lrsearch.status(name, storage)
    runs = sum(found["counts"].values()) + sum(found["confirmation"]["counts"].values())
    try:
        agreed = yes or confirm(f"Delete {found['study']!r} and its {runs} runs for good?", err=True)
    except Abort:
        agreed = False
    if not agreed:
        raise LrsearchError("Nothing was deleted. To delete without being asked, add --yes.")
    lrsearch.delete(name, storage)
    printing.note(f"Deleted {found['study']!r}.")


@app.command()
def export(
    name: options.Name,
    format: Annotated[
        str | None, Option(metavar="torch|json|csv", help="Default: by the output's ending, or else torch.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Default: standard output.")] = None,
    storage: options.Storage = None,
    as_json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
) -> None:
    """Write the best schedule as a PyTorch file, JSON or CSV."""
    implied = (
        "json" if as_json else {".json": "json", ".csv": "csv"}.get(output.suffix.lower() if output else "")
    )
    format = (format or implied or "torch").lower()
    text = lrsearch.best(name, storage).export(format)
    if output is None:
        print(text, end="")
        return
    task_file = Path(lrsearch.status(name, storage)["task"].rpartition(":")[0])
    if output.name == task_file.name and output.exists():
        raise LrsearchError(f"Cannot write {output}: that would destroy the study's task. Name another file.")
    ending = ".py" if format == "torch" else f".{format}"
    write_output(output, text.encode(), f"the {format} export", (ending, ".txt"))


@app.command()
def train(
    study: options.Study,
    schedule: Annotated[
        str | None, Option(help="Such as cosine:peak=0.1,warmup=0.05, or a name in [schedules.named].")
    ] = None,
    trial: Annotated[int | None, Option(help="Repeat this trial of the stored study.")] = None,
    seed: Annotated[int | None, Option(help="Default: the trial's, or else the study's.")] = None,
    assignments: options.Assignments = None,
    save: Annotated[Path | None, Option(help="Write the trained weights here.")] = None,
    name: options.StoredAs = None,
    task: options.TaskFile = None,
    device: options.Device = "auto",
    storage: options.Storage = None,
    as_json: options.Json = False,
) -> None:
    """Train one schedule, or repeat one trial."""
    if save:
        check_output(save, *WEIGHTS)
    training = lrsearch.train(
        study,
        schedule=schedule,
        trial=trial,
        seed=seed,
        overrides=parse_assignments(assignments or ()),
        name=name,
        task=task,
        device=device,
        storage=storage,
        notify=printing.note,
    )
    printing.show_training(training, as_json)
    if save:
        training.save(save)


@app.command()
def plot(
    schedules: Annotated[
        list[str], Argument(metavar="SCHEDULE...", help="Such as cosine:peak=0.1,warmup=0.05.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .html file.")] = Path(
        "schedules.png"
    ),
    steps: Annotated[int, Option(help="Updates in the run.")] = 1000,
) -> None:
    """Draw schedules, without training."""
    draw([lrsearch.Schedule.parse(text) for text in schedules], output, steps)
    print(output)


@app.command()
def dashboard(
    host: Annotated[str, Option(help="Anyone who can reach it can read every study.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8080,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A domain name to answer to. Repeatable.")
    ] = None,
    writable: Annotated[bool, Option("--writable", help="Let visitors edit and delete studies.")] = False,
    storage: options.Storage = None,
) -> None:
    """Serve optuna-dashboard, with an overview at /schedules."""
    serve(storage, host, port, writable=writable, notify=printing.note, allowed_hosts=allow_host or ())


@app.command()
def report(
    name: options.Name,
    output: Annotated[Path, Option("--output", "-o", help="The HTML file.")] = Path("report.html"),
    storage: options.Storage = None,
) -> None:
    """Write a study's overview as one offline HTML file."""
    write_output(output, offline_report(name, storage).encode(), "an HTML page", (".html", ".htm"))
    print(output)
