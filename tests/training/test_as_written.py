"""A task is trained and scored as its author meant."""

import multiprocessing
import sys
from functools import partial

import pytest
import torch
from sklearn.metrics import r2_score
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss

from lrsearch.training import data
from lrsearch.training.loading import load_task
from lrsearch.training.loop import Pack
from lrsearch.training.models import new_model
from lrsearch.training.preflight import preflight
from lrsearch.training.randomness import CPU
from tests.training.toys import curve, finish, mlp, norm_cnn, settings, spec, toy_task, train_alone

ENGINES = pytest.mark.parametrize("engine", ["torch", "packed"])


class Tagger(nn.Embedding):
    def forward(self, tokens):
        return super().forward(tokens).transpose(1, 2)


@ENGINES
@pytest.mark.parametrize(
    ("padding", "loss"),
    [
        (-100, cross_entropy),
        (0, nn.CrossEntropyLoss(ignore_index=0)),
        (255, partial(cross_entropy, ignore_index=255)),
        (0, lambda outputs, labels: cross_entropy(outputs, labels, ignore_index=0, label_smoothing=0.1)),
        (
            0,
            lambda logits, labels: (
                cross_entropy(logits, labels, ignore_index=0) + logits.logsumexp(1).square().mean() / 1e4
            ),
        ),
    ],
)
def test_accuracy_ignores_the_labels_that_the_loss_ignores(padding, loss, engine):
    tokens = torch.randint(1, 12, (200, 8), generator=torch.Generator().manual_seed(0))
    tagged = tokens, (1 + tokens % 3).masked_fill(torch.arange(8) >= 2, padding)
    task = toy_task(lambda: Tagger(12, 4), train=tagged, validation=tagged, test=None, loss=loss)
    assert train_alone(task, settings(engine=engine), spec(peak=2))[0].history[-1].score == 1


def test_a_loss_that_passes_over_easy_examples_makes_no_label_padding():
    inputs = torch.randn(600, 8, generator=torch.Generator().manual_seed(0))
    pair = inputs, torch.arange(600) % 97
    hardest = {
        "loss": lambda outputs, labels: cross_entropy(outputs, labels, reduction="none").topk(2)[0].mean()
    }
    task = toy_task(lambda: nn.Linear(8, 97), train=pair, validation=pair, test=None, **hardest)
    run, model = train_alone(task, settings(epochs=1), spec())
    assert run.history[0].score == int((model(inputs).argmax(1) == pair[1]).sum()) / 600 > 0


@pytest.mark.parametrize("length", [4, 6])
def test_accuracy_finds_the_classes_in_the_last_dimension_if_the_loss_does(length):
    tokens = torch.randint(12, (200, length), generator=torch.Generator().manual_seed(0))
    tagged = {"train": (tokens, tokens % 4), "validation": (tokens, tokens % 4), "test": None}
    task = toy_task(
        lambda: nn.Embedding(12, 4), loss=lambda o, t: cross_entropy(o.flatten(0, 1), t.flatten()), **tagged
    )
    assert train_alone(task, settings(), spec(peak=2))[0].history[-1].score == 1


@pytest.mark.parametrize(("fine_tuned", "dropout_is_on"), [(True, True), (False, False)])
def test_a_pretrained_part_trains_with_its_dropout_unless_it_is_frozen(fine_tuned, dropout_is_on, tmp_path):
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "vocab_size": 8}
    BertModel(BertConfig(num_hidden_layers=1, **sizes)).save_pretrained(tmp_path)
    task = toy_task(lambda: nn.ModuleList([BertModel.from_pretrained(tmp_path).requires_grad_(fine_tuned)]))
    assert new_model(task, 0)[0].embeddings.dropout.training == dropout_is_on


def test_a_few_huge_targets_are_no_divergence():
    inputs = torch.randn(2000, 4, generator=torch.Generator().manual_seed(0))
    task = regression(train=(inputs, inputs[:, :1].index_fill(0, torch.tensor([7, 1001]), 1e4)))
    assert not train_alone(task, settings(epochs=1), spec(peak=1e-9))[0].diverged


@ENGINES
def test_a_layer_made_in_evaluation_mode_stays_frozen_and_the_others_train(engine):
    def model():
        net = nn.Sequential(norm_cnn(), nn.BatchNorm1d(3))
        net[0][1].eval()
        return net

    _, trained = train_alone(toy_task(model), settings(engine=engine), spec())
    assert (trained[0][1].running_mean == 0).all()
    assert (trained[1].running_mean != 0).all()
    assert preflight(toy_task(model), settings(), "cpu")[0].endswith("train in it: 0.1.")


def test_a_model_that_comes_in_evaluation_mode_as_a_whole_trains_in_training_mode():
    runs = [
        train_alone(toy_task(model), settings(), spec())[0] for model in (norm_cnn, lambda: norm_cnn().eval())
    ]
    assert curve(runs[0]) == curve(runs[1])


def regression(**changes):
    inputs = torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
    pair = inputs, inputs[:, :1] + inputs[:, 1:2] * inputs[:, 2:3]
    parts = {"train": pair, "validation": pair, "test": None, "loss": mse_loss, "metric": mse_loss}
    return toy_task(lambda: nn.Linear(4, 1), **parts | {"direction": "minimize"} | changes)


@pytest.mark.parametrize(
    "metric",
    [
        r2_score,
        partial(r2_score, multioutput="variance_weighted"),
        lambda y, y_hat: r2_score(y, y_hat),
        lambda labels, preds: r2_score(labels, preds),
        lambda y_pred, y_true: r2_score(y_true, y_pred),
        lambda actual, forecast: r2_score(actual, forecast),
        lambda a, b: r2_score(b, a),
        lambda out, scores: r2_score(scores, out),
        lambda actual, expected: r2_score(expected, actual),
        lambda y, t: r2_score(t, y),
    ],
)
def test_a_metric_gets_its_arguments_in_the_order_that_it_names(metric):
    task = regression(metric=metric, direction="maximize")
    run, model = train_alone(task, settings(), spec())
    inputs, targets = task.validation
    assert run.history[-1].score == pytest.approx(r2_score(targets, model(inputs).detach()))


def test_so_does_a_loss():
    def pinball(y_true, y_pred):
        return torch.maximum(0.9 * (y_true - y_pred), 0.1 * (y_pred - y_true)).mean()

    _, model = train_alone(regression(loss=pinball), settings(epochs=10), spec(peak=0.2))
    assert model.bias.item() > 0.5


def test_a_metric_that_writes_to_its_targets_spoils_nothing():
    def careless(outputs, targets):
        return targets.sub_(outputs).square().mean()

    runs = [train_alone(regression(metric=metric), settings(), spec())[0] for metric in (careless, mse_loss)]
    torch.testing.assert_close(curve(runs[0]), curve(runs[1]))


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_a_sparse_embedding_trains_as_a_dense_one_does(optimizer):
    tokens = torch.randint(12, (64, 5), generator=torch.Generator().manual_seed(0))
    pair = tokens, tokens[:, 0] % 4

    def run(sparse):
        task = toy_task(lambda: nn.EmbeddingBag(12, 4, sparse=sparse), train=pair, validation=pair, test=None)
        return curve(train_alone(task, settings(optimizer=optimizer), spec())[0])

    assert run(sparse=True) == run(sparse=False)


SPLIT_AT_IMPORT = """
import torch, lrsearch
rows = torch.randperm(1000).float().unsqueeze(1)

class Augmented(torch.utils.data.Dataset):
    def __len__(self):
        return 800

    def __getitem__(self, row):
        return rows[row] + 0 * torch.rand(()), 0

task = lrsearch.Task(
    model=lambda: torch.nn.Linear(1, 2), train=Augmented(), validation=(rows[800:], torch.zeros(200).long())
)
"""


@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_a_loader_process_serves_no_validation_row_whatever_pythons_start_method(
    method, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(data, "loader_workers", lambda _: 1)
    (tmp_path / "split.py").write_text(SPLIT_AT_IMPORT)
    task, usual = load_task(f"{tmp_path}/split.py:task", {}), multiprocessing.get_start_method()
    multiprocessing.set_start_method(method, force=True)
    try:
        served = torch.cat([inputs for inputs, _ in data.Reader(task.train, CPU).in_order(50)])
    finally:
        multiprocessing.set_start_method(usual, force=True)
    assert len(served.unique()) == 800
    assert not torch.isin(served, task.validation[0]).any()


def killed():
    model = mlp()
    nn.init.constant_(model[1].bias, -100)
    return model


@ENGINES
@pytest.mark.parametrize("metric", [{}, {"metric": cross_entropy, "direction": "minimize"}])
@pytest.mark.parametrize(("model", "dead"), [(killed, True), (mlp, False)])
def test_a_run_that_ends_up_ignoring_its_input_is_dead(model, dead, metric, engine):
    run, _ = train_alone(toy_task(model, **metric), settings(engine=engine), spec())
    assert (run.dead, run.diverged) == (dead, False)


def test_a_metric_that_fails_for_one_run_of_a_pack_fails_that_run_alone_and_never_sees_a_free_slot():
    calls = []

    def fussy(outputs, targets):
        calls.append(outputs)
        if outputs.abs().max() > 20:
            raise ValueError("too large")
        return cross_entropy(outputs, targets)

    task = toy_task(lambda: nn.Sequential(nn.Flatten(), nn.Linear(36, 3)), metric=fussy, direction="minimize")
    pack = Pack(task, settings(engine="packed"), "cpu", most_runs=4)
    good, bad = pack.add(spec(peak=0.01)), pack.add(spec(peak=1))
    pack.train_epoch()
    assert (good.error, str(bad.error)) == (None, "too large")
    pack.remove(bad)
    calls.clear()
    finish(pack)
    assert (len(good.history), len(calls)) == (3, 2 * 2)
