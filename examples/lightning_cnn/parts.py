"""A small CNN as a LightningModule, and a part of Fashion-MNIST with random shifts and flips."""

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset, default_collate

from lrsearch_lenet.data import fashion_mnist

data = fashion_mnist()
images = torch.tensor(data.train_images[:4000]).unsqueeze(1) / 255
labels = torch.tensor(data.train_labels[:4000]).long()


def augmented(examples: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    inputs, targets = default_collate(examples)
    inputs = torch.where(torch.rand(len(inputs), 1, 1, 1) < 0.5, inputs.flip(-1), inputs)
    return inputs.roll(torch.randint(-1, 2, (2,)).tolist(), dims=(2, 3)), targets


training_loader = DataLoader(
    TensorDataset(images[:2500], labels[:2500]), 64, shuffle=True, collate_fn=augmented
)
validation_loader = DataLoader(TensorDataset(images[2500:], labels[2500:]), 500)


class CNN(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        first = nn.Conv2d(1, 8, 5, stride=2), nn.BatchNorm2d(8), nn.ReLU()
        second = nn.Conv2d(8, 16, 3, stride=2), nn.BatchNorm2d(16), nn.ReLU()
        self.net = nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(400, 10))

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return nn.functional.cross_entropy(self.net(batch[0]), batch[1])

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.log("accuracy", (self.net(batch[0]).argmax(1) == batch[1]).float().mean())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.01, momentum=0.9, weight_decay=5e-4)
