"""Train a CNN with augmentation under Lightning."""

import lightning
from parts import CNN, training_loader, validation_loader

QUIET = {"logger": False, "enable_checkpointing": False, "enable_model_summary": False}


def train(epochs):
    callbacks = []
    trainer = lightning.Trainer(max_epochs=epochs, callbacks=callbacks, enable_progress_bar=False, **QUIET)
    trainer.fit(CNN(), training_loader, validation_loader)
    return trainer


if __name__ == "__main__":
    lightning.seed_everything(0)
    print(float(train(epochs=4).callback_metrics["accuracy"]))
