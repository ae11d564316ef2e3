"""The callbacks, under real Lightning and Hugging Face trainers."""

import signal

import lightning
import numpy as np
import pytest
import torch
import transformers
from torch.utils.data import DataLoader, TensorDataset

import lrsearch
from lrsearch import LrsearchError, Schedule
from lrsearch.integrations import huggingface
from lrsearch.integrations import lightning as for_lightning
from tests.support.toy_loop import EAGER, inputs, new_model, targets, tune

pytestmark = pytest.mark.filterwarnings("ignore")
WSD = Schedule("wsd", peak=0.05, warmup=0.2)


class Regressor(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.net = new_model()

    def forward(self, x, labels):
        return {"loss": torch.nn.functional.mse_loss(self.net(x), labels)}


class Module(lightning.LightningModule):
    def __init__(self, used):
        super().__init__()
        self.model, self.used = Regressor(), used

    def training_step(self, batch):
        return self.model(*batch)["loss"]

    def validation_step(self, batch):
        self.log("val_loss", self.training_step(batch))

    def configure_optimizers(self):
        optimizer = noting(torch.optim.SGD(self.parameters(), lr=0.01), self.used)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]


def noting(optimizer, used):
    optimizer.register_step_post_hook(lambda *_: used.append(optimizer.param_groups[0]["lr"]))
    return optimizer


def under_lightning(source, used, folder, *, metric="val_loss", more=(), resume=False, **length):
    """An epoch has 10 batches, and so 4 updates."""
    trainer = lightning.Trainer(
        callbacks=[for_lightning.ScheduleCallback(source, metric), *more],
        default_root_dir=folder,
        accumulate_grad_batches=3,
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        enable_checkpointing=resume,
        **length,
    )
    loaders = [
        DataLoader(TensorDataset(inputs[rows], targets[rows]), 30, shuffle=shuffle)
        for rows, shuffle in ((slice(300), True), (slice(300, None), False))
    ]
    last = next(folder.rglob("*.ckpt"), None) if resume else None
    trainer.fit(module := Module(used), *loaders, ckpt_path=last)
    score = float(trainer.callback_metrics["val_loss"])
    trainer.validate(module, loaders[0], verbose=False)
    return score


def under_trainer(source, used, folder, *, metric="loss", more=(), resume=False, two_sets=False, **given):
    model, rows = Regressor(), [{"x": x, "labels": y} for x, y in zip(inputs, targets, strict=True)]
    usual = {"eval_strategy": "epoch", "save_strategy": "epoch" if resume else "no", "logging_steps": 1}
    arguments = transformers.TrainingArguments(
        str(folder),
        per_device_train_batch_size=30,
        per_device_eval_batch_size=200,
        gradient_accumulation_steps=3,
        use_cpu=True,
        disable_tqdm=True,
        **usual | given,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        train_dataset=rows[:300],
        eval_dataset={"other": rows[:9], "own": rows[300:]} if two_sets else rows[300:],
        optimizers=(noting(torch.optim.SGD(model.parameters(), lr=0.01), used), None),
        callbacks=[huggingface.ScheduleCallback(source, metric), *more],
    )
    trainer.train(resume_from_checkpoint=resume and any(folder.iterdir()))
    logged = [entry["learning_rate"] for entry in trainer.state.log_history if "learning_rate" in entry]
    assert logged[-len(used) :] == used or resume
    trainer.evaluate(rows[:9])
    return trainer.evaluate(rows[300:])["eval_loss"]


LENGTHS = {
    "lightning, epochs": (under_lightning, "epochs", "max_epochs", {"min_epochs": 1}),
    "lightning, rare checks": (under_lightning, "epochs", "max_epochs", {"check_val_every_n_epoch": 2}),
    "lightning, steps": (under_lightning, "steps", "max_steps", {}),
    "trainer, epochs": (under_trainer, "epochs", "num_train_epochs", {}),
    "trainer, steps": (under_trainer, "steps", "max_steps", {}),
    "trainer, no checks": (under_trainer, "steps", "max_steps", {"eval_strategy": "no"}),
    "trainer, two sets": (
        under_trainer,
        "epochs",
        "num_train_epochs",
        {"two_sets": True, "metric": "own_loss"},
    ),
}


@pytest.mark.parametrize(("fit", "unit", "keyword", "more"), LENGTHS.values(), ids=LENGTHS)
def test_the_rates_are_the_schedules_and_the_result_is_the_last_validation(sqlite, fit, unit, keyword, more):
    runs = []

    def train(trial):
        used = []
        runs.append((used, fit(trial, used, trial.folder, **{keyword: getattr(trial, unit)}, **more)))

    length, updates = (5, 20) if unit == "epochs" else (18, 18)
    best = tune(train, sqlite, **{unit: length}, today=WSD, trials=0, seeds=2)
    assert [used for used, _ in runs[1:]] == [WSD.rates(updates).tolist()] * 3
    assert best.score == runs[1][1]
    assert len({score for _, score in runs}) == 4


@pytest.mark.parametrize(
    ("fit", "keyword"), [(under_lightning, "max_epochs"), (under_trainer, "num_train_epochs")]
)
class TestBoth:
    def test_a_pruned_run_ends_at_once(self, sqlite, fit, keyword):
        runs = []

        def train(trial):
            runs.append([])
            at_least = {"min_epochs": trial.epochs} if fit is under_lightning else {}
            fit(trial, runs[-1], trial.folder, **{keyword: trial.epochs}, **at_least)

        rows = tune(train, sqlite, EAGER, epochs=4, trials=8).trials
        assert "pruned" in {row["outcome"] for row in rows}
        assert [len(used) for used in runs[1:]] == [4 * row["epochs"] for row in rows]

    @pytest.mark.parametrize("source", [WSD, str(WSD)])
    def test_a_finished_answer_is_stepped_at_every_update(self, tmp_path, fit, keyword, source):
        fit(source, used := [], tmp_path, **{keyword: 3})
        assert used == WSD.rates(12).tolist()

    def test_early_stopping_is_refused_at_once(self, sqlite, fit, keyword):
        more = {"more": [lightning.pytorch.callbacks.EarlyStopping("val_loss")]}
        if fit is under_trainer:
            more = {"more": [transformers.EarlyStoppingCallback()], "metric_for_best_model": "loss"}
        with pytest.raises(LrsearchError, match="Remove EarlyStopping"):
            tune(
                lambda trial: fit(trial, [], trial.folder, **{keyword: trial.epochs}, **more),
                sqlite,
                epochs=9,
            )

    def test_an_unknown_metric_is_named_with_those_that_there_are(self, sqlite, fit, keyword):
        with pytest.raises(LrsearchError, match=r"Unknown metric '\w*los'\. Did you mean '\w+_loss'"):
            tune(
                lambda trial: fit(trial, [], trial.folder, metric="val_los", **{keyword: 1}), sqlite, epochs=1
            )

    def test_ctrl_c_hands_the_trial_back_and_it_resumes_from_the_trainers_checkpoint(
        self, sqlite, fit, keyword
    ):
        class Interrupted(list):
            def append(self, rate):
                if len(self) == 10 and not interrupted:
                    interrupted.append(True)
                    raise KeyboardInterrupt
                super().append(rate)

        interrupted, runs, handler = [], [], signal.getsignal(signal.SIGINT)

        def train(trial):
            runs.append(Interrupted())
            fit(trial, runs[-1], trial.folder, resume=True, **{keyword: trial.epochs})

        with pytest.raises(KeyboardInterrupt):
            tune(train, sqlite, epochs=4, today=WSD, trials=0)
        assert signal.getsignal(signal.SIGINT) == handler
        assert lrsearch.status("toy", sqlite)["counts"]["returned"] == 1
        best = tune(train, sqlite, epochs=4, today=WSD, trials=0)
        assert np.array_equal(runs[-1], WSD.rates(16)[8:])
        assert best.top.positions == [1, 2, 3, 4]


def test_the_trainer_gets_the_trials_seed_and_one_that_is_fixed_is_refused(sqlite):
    seeds = []

    def train(trial, **seed):
        under_trainer(trial, [], trial.folder, num_train_epochs=trial.epochs, **seed)
        seeds.append(torch.initial_seed())

    assert tune(train, sqlite, epochs=5, today=WSD, trials=0).seed == seeds[-1]
    with pytest.raises(LrsearchError, match="seeds torch with 7"):
        tune(lambda trial: train(trial, seed=7), sqlite, name="fixed", epochs=1)
