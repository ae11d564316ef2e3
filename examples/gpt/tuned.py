"""Train a character GPT by steps, with decay groups, betas, accumulation and clipping."""

import torch
from parts import GPT, batch, decay_groups, validation_loss

import lrsearch


def train(trial):
    model = GPT(dropout=trial.params["dropout"])
    optimizer = torch.optim.AdamW(decay_groups(model), lr=3e-3, betas=(0.9, 0.95))
    scheduler = trial.scheduler(optimizer, steps := trial.steps)
    for step in range(1, steps + 1):
        for _ in range(2):
            (model(batch(6)) / 2).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        if step % 50 == 0 or step == steps:
            trial.report(validation_loss(model))


if __name__ == "__main__":
    params = {"dropout": {"low": 0.0, "high": 0.3, "today": 0.1}}
    study = {"name": "gpt", "steps": 300, "metric": "loss", "direction": "minimize"}
    print(lrsearch.tune(train, **study, budget=12, today="cosine:peak=3e-3", params=params).verdict)
