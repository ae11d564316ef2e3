import json
import math
from itertools import islice

import pytest

from benchmarks.search import records
from benchmarks.search.__main__ import main
from benchmarks.search.runner import record_missing
from benchmarks.search.searchers import PEERS
from benchmarks.search.summary import summarise
from benchmarks.search.tasks import TASKS
from benchmarks.search.trainer import fresh_seeds
from tests.benchmarks.toy import Toy

SEARCHERS = {name: PEERS[name] for name in ("random", "cosine-grid")}


def recording(path, shard=(0, 1)):
    return record_missing(path, [Toy("a").task, Toy("b").task], SEARCHERS, 2, shard, budgets=[4])


def contents(path):
    return {records.key(record): record["picks"] for record in records.read(path)}


def test_picks_are_tested_on_the_fresh_seeds_alone(tmp_path):
    toy = Toy()
    for record in record_missing(tmp_path / "results", [toy.task], SEARCHERS, 1, budgets=[4]):
        assert all(score > 100 for score in record["picks"][0]["test"])
    assert toy.tested == fresh_seeds(0) * len(SEARCHERS)


def test_a_recording_that_was_killed_in_mid_line_resumes_to_the_same_results(tmp_path):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    assert [record["repeat"] for record in recording(whole)] == [0] * 4 + [1] * 4
    list(islice(recording(killed), 3))
    killed.write_bytes(killed.read_bytes()[:-20])
    assert (len(list(recording(killed))), len(list(recording(killed)))) == (6, 0)
    assert contents(killed) == contents(whole)


def test_shards_divide_the_work_and_no_record_is_written_twice(tmp_path):
    path = tmp_path / "results"
    pairs = list(zip(recording(path, (0, 2)), recording(path, (1, 2)), strict=True))
    records.append(path, pairs[0][0])
    assert (len(pairs), len(records.read(path)), len(contents(path))) == (4, 8, 8)


def test_held_out_tasks_need_their_flag(tmp_path):
    assert [name for name, task in TASKS.items() if task.held_out] == ["rows", "vowels"]
    with pytest.raises(SystemExit, match="held out"):
        main(["record", "--tasks", "rows", "--results", str(tmp_path / "results")])


def test_the_report_takes_errors_over_repeats_and_counts_a_diverged_pick_as_trivial(tmp_path, capsys):
    path, picture = tmp_path / "results", tmp_path / "picture.png"
    for repeat, scores in enumerate([[0.7, 0.8, 0.9], [0.7, 0.7, None]]):
        picks = [{"budget": 4, "spent": 3.5, "test": scores}]
        records.append(path, {"task": "lenet", "searcher": "random", "repeat": repeat, "picks": picks})
    cell = summarise(map(json.loads, path.read_text().splitlines()), TASKS)["lenet"]["random"][4]
    assert math.isclose(cell.score, 0.65)
    main(["report", "--results", str(path), "--picture", str(picture)])
    assert "| random | 2 | 0.6500 ± 0.1500 (1) | 3.5 |" in capsys.readouterr().out
    assert picture.read_bytes().startswith(b"\x89PNG")
