"""Results as people read them. Names and messages are never taken for markup."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

lazy from lrsearch.results.best import Best
lazy from lrsearch.results.tables import candidate_rows, leaderboard_rows, params_text
lazy from lrsearch.results.two_studies import StudyComparison
lazy from lrsearch.workers.single import Training


def note(text: str) -> None:
    print(text, file=sys.stderr)


def show_best(best: Best, as_json: bool) -> None:
    if as_json:
        _json(best.to_dict())
        return
    score_text = best.score_text
    better = "higher" if best.direction == "maximize" else "lower"
    title = f"Search, one seed a trial ({best.scored_on} {best.metric}, {better} is better)"
    _table(title, *leaderboard_rows(best.leaderboard, score_text))
    if verdict := best.verdict:
        rows = candidate_rows(verdict, best.scored_on, score_text)
        _table(f"Confirmation, mean of {verdict.seeds_text}", *rows)
        for sentence in verdict.sentences:
            _say(sentence.words, command=sentence.command)
        _say("\n".join([*verdict.caveats, ""]))
    elif best.notes:
        _say("\n".join([*best.notes, ""]))
    if best.given_up:
        _say(
            f"{best.given_up} trials failed on every retry and have no result; `lrsearch status` says why.\n"
        )

    if best.scored_on == "test":
        return

    why = best.reason
    _say(f"Best schedule: {best.schedule.label()}", style="bold")
    _say(f"  Trial {best.number}, {why}: {best.metric} {score_text(best.score)} in the search.")
    _say(f"  {best.tuned_for}")
    if (top := best.top).number != best.number:
        _say(f"  The top single trial is {top.number}, {top.schedule.label()}: {score_text(top.score)}.")
    if best.effects:
        _say(
            "\nIf one choice in it is changed, by the search's model and within "
            f"{best.effects[0].margin:.3g}:",
            style="bold",
        )
        _say("\n".join(f"  {effect}" for effect in best.effects))


def show_comparison(comparison: StudyComparison, as_json: bool) -> None:
    if as_json:
        _json(comparison.to_dict())
        return
    text = comparison.score_text
    rows = [
        (
            each.name,
            each.seeds,
            text(each.score),
            text(each.spread),
            each.schedule.label(),
            params_text(each.params),
        )
        for each in comparison.answers
    ]
    _table(
        f"Validation {comparison.metric} on fresh seeds",
        ("Study", "Seeds", "Mean", "SD", "Answer", ""),
        *rows,
    )
    for sentence in comparison.sentences:
        _say(sentence.words, command=sentence.command)
    _say("\n".join(comparison.caveats))


def show_studies(statuses: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        _json(statuses)
    elif not statuses:
        _say("No studies yet. Start one with:", command="lrsearch run quick")
    else:
        _table(
            "Studies",
            ("Name", "Task", "Phase", "Finished", "Left", "Workers", "Best"),
            *[
                (
                    *(status[key] for key in ("study", "task", "phase")),
                    status["counts"]["finished"],
                    status["trials_left"] + status["confirmation"]["left"],
                    len(status["workers"]),
                    status["best_text"],
                )
                for status in statuses
            ],
        )


def show_status(status: dict[str, Any], as_json: bool) -> None:
    if as_json:
        _json(status)
        return
    confirmation, size = status["confirmation"], f"{status['budget']:g} {status['budget_unit']}"
    size = f"{round(status['spent'], 1):g} of {size}" if status["budget_unit"] == "runs" else size
    _table(
        f"{status['study']} ({status['task']}, {size}): {status['phase']}",
        ("", "Search", "Confirm"),
        ("Left", status["trials_left"], confirmation["left"]),
        *(
            (name.capitalize(), count, confirmation["counts"][name])
            for name, count in status["counts"].items()
        ),
    )
    if workers := status["workers"]:
        _table(
            "Workers",
            [key.capitalize() for key in workers[0]],
            *(list(worker.values()) for worker in workers),
        )
    else:
        _say(f"No worker is running.{' To go on:' if status['resume'] else ''}", command=status["resume"])
    _say(f"Devices used: {', '.join(status['devices']) or 'none'}")
    _say(f"Best so far: {status['best_text']}")
    if status["given_up"]:
        _say(f"{status['given_up']} trials failed on every retry. Raise faults.retries to try them again.")
    if failure := status["last_failure"]:
        _say(f"Last failure (trial {failure['trial']}, {failure['kind']}): {failure['message']}")


def show_training(training: Training, as_json: bool) -> None:
    if as_json:
        _json(training.to_dict())
    elif training.diverged:
        when = "before report" if training.model is None else "in epoch"
        _say(f"{training.schedule.label()} diverged {when} {len(training.epochs) + 1}.")
    else:
        scores = {training.scored_on: training.score, "test": training.test_score}
        where = f"{training.engine} engine on {training.device}"
        _say(f"{training.schedule.label()}, seed {training.seed}, {where}")
        for data, score in scores.items():
            if score is not None:
                _say(f"{data.capitalize()} {training.metric}: {training.score_text(score)}")
        if training.dead:
            _say("The run is dead: its model gives one answer to every example.")


def _json(data: object) -> None:
    print(json.dumps(data, indent=2))


def _say(text: str, style: str = "", command: str | None = None) -> None:
    # Only a terminal gets wrapped lines, and a command gets a line of its own, so that it can be copied.
    console = Console()
    console.print(Text(text, style), soft_wrap=not console.is_terminal)
    if command:
        console.print(Text(f"  {command}"), soft_wrap=True)


def _table(title: str, headings: Sequence[str], *rows: Sequence[object]) -> None:
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    _say(title, style="bold")
    Console().print(table, "")
