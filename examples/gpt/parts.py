"""A character GPT, and its text: the topics of Python's own manual."""

from pydoc_data.topics import topics

import torch
from torch import Tensor, nn

CONTEXT, WIDTH = 32, 48

text = torch.tensor(list("".join(topics.values()).encode("ascii", "ignore")))
training_text, validation_text = text[:-20_000], text[-20_000:]


class GPT(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.characters, self.positions = nn.Embedding(128, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.block = nn.TransformerEncoderLayer(
            WIDTH, 4, 2 * WIDTH, dropout, batch_first=True, norm_first=True
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 128))

    def forward(self, windows: Tensor) -> Tensor:
        """The mean loss of guessing each next character."""
        mask = nn.Transformer.generate_square_subsequent_mask(CONTEXT)
        states = self.block(self.characters(windows[:, :-1]) + self.positions.weight, mask, is_causal=True)
        return nn.functional.cross_entropy(self.head(states).flatten(0, 1), windows[:, 1:].flatten())


def decay_groups(model: nn.Module) -> list[dict]:
    matrices = [each for each in model.parameters() if each.ndim > 1]
    others = [each for each in model.parameters() if each.ndim == 1]
    return [{"params": matrices, "weight_decay": 0.1}, {"params": others, "weight_decay": 0.0}]


def batch(size: int) -> Tensor:
    windows = training_text.unfold(0, CONTEXT + 1, 1)
    return windows[torch.randint(len(windows), (size,))]


@torch.no_grad()
def validation_loss(model: nn.Module) -> float:
    loss = model.eval()(validation_text.unfold(0, CONTEXT + 1, 2 * CONTEXT))
    model.train()
    return float(loss)
