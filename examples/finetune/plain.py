"""Fine-tune a pretrained transformer with Trainer: padded dict batches, and a lower rate for the backbone."""

import torch
from parts import pretrained_model, tokenizer, training_rows, validation_rows
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments


def train(epochs, seed):
    torch.manual_seed(seed)
    model = pretrained_model()
    head = [*model.bert.pooler.parameters(), *model.classifier.parameters()]
    groups = [{"params": model.bert.encoder.parameters(), "lr": 5e-4}, {"params": head}]
    trainer = Trainer(
        model,
        TrainingArguments(
            "checkpoints",
            num_train_epochs=epochs,
            seed=seed,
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
        callbacks=[],
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    print(train(epochs=3, seed=0).evaluate()["eval_loss"])
