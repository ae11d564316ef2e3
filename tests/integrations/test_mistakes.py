"""A function that does not train as its trial says is stopped in its first run, and told the cure."""

from contextlib import suppress

import pytest
import torch

import lrsearch
from lrsearch import LrsearchError
from tests.support.toy_loop import batch_loss, begin, error, new_model, train, tune, update


def loop(trial, *, updates=None, total=None, ticks=lambda step: 1, between=lambda optimizer: None, last=True):
    model, optimizer, scheduler = begin(trial, total=total)
    for step in range(1, (updates or trial.steps) + 1):
        update(model, optimizer)
        for _ in range(ticks(step)):
            scheduler.step()
        between(optimizer)
    if last:
        trial.report(error(model) if last is True else last)
    return error(model)


def per_micro_batch(trial, accumulation, iterations):
    model, optimizer, scheduler = begin(trial)
    for step in range(1, iterations + 1):
        batch_loss(model).backward()
        if step % accumulation == 0:
            optimizer.step()
        scheduler.step()
    trial.report(error(model))


def with_another_scheduler(trial):
    others = []

    def step_the_other(optimizer):
        others.append(others[0] if others else torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 2000))
        others[0].step()

    loop(trial, between=step_the_other)


def with_another_optimizer(trial):
    model, _, scheduler = begin(trial)
    other = torch.optim.SGD(model.parameters())
    for _ in range(trial.steps):
        update(model, other)
        scheduler.step()
    trial.report(error(model))


def with_a_fixed_seed(trial):
    torch.manual_seed(1337)
    train(trial)


def hiding_the_error(trial):
    with suppress(Exception):
        loop(trial, ticks=lambda step: 0)


def from_another_checkpoint(trial):
    model, optimizer, scheduler = begin(trial)
    scheduler.load_state_dict(scheduler.state_dict() | {"last_epoch": 35})
    update(model, optimizer)


def in_the_wrong_order(trial):
    model, optimizer, scheduler = begin(trial)
    for _ in range(trial.steps):
        scheduler.step()
        update(model, optimizer)


MISTAKES = {
    "the wrong order": (in_the_wrong_order, "Swap them"),
    "never stepped": (lambda trial: loop(trial, ticks=lambda step: 0), "update 2 with no scheduler.step"),
    "per epoch": (lambda trial: loop(trial, ticks=lambda step: step % 10 == 0), "not once an epoch"),
    "per micro-batch": (lambda trial: per_micro_batch(trial, 4, 4 * trial.steps), "4 times for each update"),
    "steps are micro-batches": (lambda trial: per_micro_batch(trial, 2, trial.steps), "2 times for each"),
    "another scheduler": (with_another_scheduler, "something else sets it. Remove any other scheduler"),
    "a rate by hand": (
        lambda trial: loop(trial, between=lambda optimizer: optimizer.param_groups[0].update(lr=0.5)),
        "Update 2 used the rate 0.5",
    ),
    "another optimizer": (with_another_optimizer, "made no update"),
    "too long": (lambda trial: loop(trial, updates=400), "went on past the 40 updates"),
    "too short": (lambda trial: loop(trial, updates=trial.steps - 1), "ended at step 39, but its scheduler"),
    "a fixed length": (lambda trial: loop(trial, updates=400, total=400), "Use trial.steps"),
    "the other unit": (lambda trial: trial.epochs, "counts steps, so use trial.steps"),
    "no rates": (lambda trial: trial.report(1.0), "never asked for its rates"),
    "no number": (lambda trial: loop(trial, last={"loss": 1}), "takes one number; got {'loss': 1}"),
    "no optimizer": (lambda trial: trial.scheduler(new_model(), trial.steps), "takes a torch optimizer"),
    "a fixed seed": (with_a_fixed_seed, "seeds torch with 1337"),
    "caught": (hiding_the_error, "no scheduler.step"),
    "another checkpoint": (from_another_checkpoint, "load no checkpoint but from trial.folder"),
}


@pytest.mark.filterwarnings("ignore:Detected call of")
@pytest.mark.parametrize(("function", "message"), MISTAKES.values(), ids=MISTAKES)
def test_the_first_call_shows_it(sqlite, function, message):
    calls = []
    with pytest.raises(LrsearchError, match=message):
        tune(lambda trial: (calls.append(trial), function(trial)), sqlite, steps=400)
    assert (len(calls), lrsearch.studies(sqlite)) == (1, [])


def test_a_returned_score_is_no_report(sqlite):
    with pytest.raises(LrsearchError, match=r"reported no score. Call trial.report"):
        tune(lambda trial: loop(trial, last=False), sqlite)
    assert lrsearch.studies(sqlite) == []


def test_a_score_from_before_the_end_is_not_taken_for_the_result(sqlite):
    def early(trial):
        model, optimizer, scheduler = begin(trial)
        for step in range(trial.steps):
            update(model, optimizer)
            scheduler.step()
            if step % 10 == 0:
                trial.report(error(model))

    with pytest.raises(LrsearchError, match=r"last score was reported at step \d+ of \d+"):
        tune(early, sqlite)
    assert lrsearch.studies(sqlite) == []


def test_nor_where_the_loop_says_its_step(sqlite):
    def early(trial):
        for step in range(0, len(trial.rates(trial.steps)), 10):
            trial.report(-step, step=step)

    with pytest.raises(LrsearchError, match="last score was reported at step"):
        tune(early, sqlite)


def test_parameters_that_nothing_reads(sqlite):
    with pytest.raises(LrsearchError, match=r"Nothing reads trial.params, so dropout has no effect"):
        tune(train, sqlite, params={"dropout": [0.0, 0.1]})


def test_epochs_that_nothing_reads(sqlite):
    with pytest.raises(LrsearchError, match=r"Nothing reads trial.epochs"):
        tune(lambda trial: loop(trial, updates=30, total=30), sqlite, epochs=20)


def test_a_fixed_seed_is_not_hidden_by_a_look_at_the_trials(sqlite):
    with pytest.raises(LrsearchError, match="seeds torch with 1337"):
        tune(lambda trial: (print(trial.seed), with_a_fixed_seed(trial)), sqlite)


@pytest.mark.parametrize("resets", [False, True])
def test_a_backbone_from_outside_the_function_must_be_reset(sqlite, resets):
    backbone = new_model()[0]
    start = {name: values.clone() for name, values in backbone.state_dict().items()}

    def reusing(trial):
        if resets:
            backbone.load_state_dict(start)
        model = torch.nn.Sequential(backbone, *new_model()[1:])
        optimizer = torch.optim.SGD(model.parameters())
        scheduler = trial.scheduler(optimizer, trial.steps)
        for _ in range(trial.steps):
            update(model, optimizer)
            scheduler.step()
        trial.report(error(model))

    if resets:
        assert len(tune(reusing, sqlite).trials) == 3
        return
    with pytest.raises(LrsearchError, match="begins with weights that the last one ended with"):
        tune(reusing, sqlite)
    counts = lrsearch.status("toy", sqlite)["counts"]
    assert (counts["finished"], counts["returned"]) == (1, 1)


def test_the_functions_own_error_comes_as_it_is(sqlite):
    with pytest.raises(ZeroDivisionError) as caught:
        tune(lambda trial: 1 % (trial.steps // 100), sqlite, steps=400)
    assert caught.value.__notes__ == ["lrsearch had asked for a short run: trial.steps = 40."]


@pytest.mark.parametrize(
    "refused",
    [
        lambda: lrsearch.Task(collate_fn=list),
        lambda: lrsearch.Task(model=new_model, train=torch.utils.data.DataLoader([1]), validation=None),
        lambda: lrsearch.run("quick", overrides={"training.steps": 100}),
        lambda: lrsearch.run("quick", overrides={"training.clip": 1.0}),
        lambda: lrsearch.run(train),
    ],
)
def test_what_a_task_refuses_points_to_tune(refused):
    with pytest.raises(LrsearchError, match=r"hand your loop to lrsearch\.tune"):
        refused()
