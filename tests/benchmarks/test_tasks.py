import pytest
import torch
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.search.runs import Runs
from benchmarks.search.tasks import TASKS
from benchmarks.search.tasks.rows import macro_f1
from benchmarks.search.tasks.task import Diverged
from benchmarks.search.tasks.vowels import auc
from lrsearch.config.spaces import point_in
from lrsearch.schedules import Schedule

PEAKS = {"lenet": 0.03, "gpt": 0.03, "photo": 0.001, "autoencoder": 1.0, "rows": 0.01, "vowels": 0.01}


def run_of(name, schedule, epochs):
    task = TASKS[name]
    params = {key: point_in(space) for key, space in task.problem.params.items()}
    return Runs(task).get(schedule, params, 0, epochs)


@pytest.mark.parametrize("name", TASKS)
def test_a_task_learns_in_a_short_run_and_repeats_exactly(name):
    task, schedule = TASKS[name], Schedule("cosine", peak=PEAKS[name], warmup=0.1)
    run = run_of(name, schedule, 2)
    epochs = list(run)
    assert (len(epochs), epochs) == (2, list(run_of(name, schedule, 2)))
    assert run.test_score() != epochs[-1].score
    for score in (epochs[-1].score, epochs[-1].averaged_score, run.test_score()):
        assert task.problem.sign * (score - task.trivial_score) > 0.05 * task.trivial_score


@pytest.mark.parametrize("name", ["lenet", "autoencoder"])
def test_a_wild_rate_diverges(name):
    run = run_of(name, Schedule("constant", peak=1000), 2)
    with pytest.raises(Diverged):
        list(run)
    assert run.test_score() is None


def test_a_plateau_replays_its_drops():
    plateau = Schedule("plateau", peak=0.001, patience=0, threshold=0.9)
    epochs = list(run_of("photo", plateau, 3))
    replay = epochs[-1].replay
    assert replay.multipliers[-1] < 1
    assert [each.score for each in run_of("photo", replay, 3)] == [each.score for each in epochs]


def test_the_metrics_agree_with_scikit_learn():
    generator = torch.Generator().manual_seed(0)
    logits, labels = torch.randn(500, 10, generator=generator), torch.randint(10, (500,), generator=generator)
    assert float(macro_f1(logits, labels)) == pytest.approx(
        f1_score(labels, logits.argmax(1), average="macro")
    )
    tied, odd = logits[:, 0].round(), labels % 2
    assert float(auc(tied, odd)) == pytest.approx(roc_auc_score(odd, tied))
