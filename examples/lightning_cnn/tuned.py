"""Train a CNN with augmentation under Lightning."""

import lightning
from parts import CNN, training_loader, validation_loader

import lrsearch
from lrsearch.integrations.lightning import ScheduleCallback

QUIET = {"logger": False, "enable_checkpointing": False, "enable_model_summary": False}


def train(trial):
    epochs, callbacks = trial.epochs, [ScheduleCallback(trial, metric="accuracy")]
    trainer = lightning.Trainer(max_epochs=epochs, callbacks=callbacks, enable_progress_bar=False, **QUIET)
    trainer.fit(CNN(), training_loader, validation_loader)
    return trainer


if __name__ == "__main__":
    study = {"name": "cnn", "epochs": 4, "metric": "accuracy", "direction": "maximize"}
    print(lrsearch.tune(train, **study, budget=12, today="constant:peak=0.01").verdict)
