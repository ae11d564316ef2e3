"""Train a character GPT by steps, with decay groups, betas, accumulation and clipping."""

import torch
from parts import GPT, batch, decay_groups, validation_loss


def train(steps):
    model = GPT(dropout=0.1)
    optimizer = torch.optim.AdamW(decay_groups(model), lr=3e-3, betas=(0.9, 0.95))
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for step in range(1, steps + 1):
        for _ in range(2):
            (model(batch(6)) / 2).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        if step % 50 == 0 or step == steps:
            print(validation_loss(model))


if __name__ == "__main__":
    torch.manual_seed(0)
    train(steps=300)
