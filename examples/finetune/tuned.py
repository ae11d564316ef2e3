"""Fine-tune a pretrained transformer with Trainer: padded dict batches, and a lower rate for the backbone."""

import torch
from parts import pretrained_model, tokenizer, training_rows, validation_rows
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

import lrsearch
from lrsearch.integrations.huggingface import ScheduleCallback


def train(trial):
    model = pretrained_model()
    head = [*model.bert.pooler.parameters(), *model.classifier.parameters()]
    groups = [{"params": model.bert.encoder.parameters(), "lr": 5e-4}, {"params": head}]
    trainer = Trainer(
        model,
        TrainingArguments(
            trial.folder,
            num_train_epochs=trial.epochs,
            seed=trial.seed,
            per_device_train_batch_size=16,
            per_device_eval_batch_size=64,
            eval_strategy="epoch",
            save_strategy="no",
            disable_tqdm=True,
        ),
        DataCollatorWithPadding(tokenizer),
        training_rows,
        validation_rows,
        optimizers=(torch.optim.AdamW(groups, lr=5e-3, fused=True), None),
        callbacks=[ScheduleCallback(trial, metric="eval_loss")],
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    study = {"name": "finetune", "epochs": 3, "direction": "minimize"}
    print(lrsearch.tune(train, **study, budget=12, today="linear:peak=5e-3").verdict)
