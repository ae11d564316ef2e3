"""No secret is stored or printed."""

import pytest

import lrsearch
from lrsearch.passwords import hide_known_secrets, hide_secrets, without_secrets
from lrsearch.store.database import Database

TASK = """
import os, torch, lrsearch
from torch import nn

inputs = torch.randn(256, 4, generator=torch.Generator().manual_seed(0))
data = inputs, inputs.sum(1, keepdim=True)

def task(source, api_key):
    assert (source, api_key) == ("postgresql://me:hunt" "er2@db/x", "hunt" "er3")

    def metric(outputs, targets):
        if outputs.abs().max() > 100:
            raise OSError(f"{source} did not take {api_key} or {os.environ['STORE_TOKEN']}")
        return (outputs - targets).square().mean()

    loss = lambda outputs, targets: (outputs - 1000 * targets).square().mean()
    return lrsearch.Task(
        model=lambda: nn.Linear(4, 1), train=data, validation=data, loss=loss,
        metric=metric, direction="minimize",
    )
"""
STUDY = """
task = "mine.py:task"
trials = 0
options = { source = "postgresql://me:hunter2@db/x", api_key = "hunter3" }
training.epochs = 2
faults.retries = 0
confirm.seeds = 0
schedules.named = { bad = "constant:peak=0.1", good = "constant:peak=5e-5" }
"""


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me:hunter2@db/x failed",
        "postgresql://me@db/x?sslmode=require&sslpassword=hunter2",
        "postgresql://me@db/x?PASSWORD=a hunter2",
        "host=db password=hunter2 user=me",
        "host=db password='a hunter2'",
        "{'api_key': 'hunter2'}",
        'Login(user="me", password="hunter2")',
        "Bad password: hunter2",
        "https://bucket/data?X-Amz-Signature=hunter2&b=1",
        "https://hunter2hunter2hunter2@git.example/a",
        "Authorization: Bearer hunter2hunter2",
    ],
)
def test_a_secret_is_starred_out_once_and_for_all(text):
    hidden = hide_secrets(text)
    assert "hunter2" not in hidden
    assert hide_secrets(hidden) == hidden
    assert "hunter2" not in str(lrsearch.LrsearchError(text))


@pytest.mark.parametrize(
    "name",
    [
        "wandb_key",
        "db_pass",
        "hf_auth",
        "password_db",
        "hf_token_read",
        "api_keys",
        "secrets",
        "Cookie",
        "dbPassword",
    ],
)
@pytest.mark.parametrize("value", ["hunter2", ["me", "hunter2"], {"a": "hunter2"}])
def test_whatever_stands_under_a_secrets_name_is_starred_out(name, value):
    assert "hunter2" not in str(without_secrets({"headers": {name: value}}))


def test_under_any_other_token_or_key_the_value_tells():
    options = {
        "comet_key": "a1B2c3D4e5F6g7H8i9",
        "input_key": "pixel_values_224_crop",
        "blank_token": "<blank>",
    }
    assert without_secrets(options) == options | {"comet_key": "***"}


def test_what_is_no_secret_is_left_alone(monkeypatch):
    options = {"pool_token": "mean", "query": "token = 'the'", "password_file": "a.txt"}
    options |= {"pad_token": "<pad>", "tokenizer": "bert", "max_tokens": 5, "url": "https://a.example/b?c=d"}
    assert without_secrets(options) == options
    monkeypatch.setenv("PGPASSWORD", "lrsearch")
    text = (
        'password authentication failed for user "lrsearch"; unexpected token: x; token = x @ y; max_token=5'
    )
    assert hide_known_secrets(text) == text
    assert without_secrets({"db": [{"Password": 1234, "port": 5}]}) == {
        "db": [{"Password": "***", "port": 5}]
    }


@pytest.mark.parametrize("query", ["sslpassword=hunter2", "PASSWORD=hunter2", "password=hunter2&x=1"])
def test_a_secret_in_the_storages_query_is_not_repeated(query, postgres):
    storage = f"postgresql://nobody@127.0.0.1:{postgres.port}/x?{query}"
    with pytest.raises(lrsearch.LrsearchError, match="Cannot use the database") as caught:
        lrsearch.best("quick", storage)
    assert "hunter2" not in str(caught.value) + str(Database(storage))


def test_secrets_reach_every_worker_and_nothing_else(tmp_path, lrsearch_command):
    (tmp_path / "mine.py").write_text(TASK)
    (tmp_path / "mine.toml").write_text(STUDY)
    env, task = {"STORE_TOKEN": "hunter4"}, ("--task", "mine.py:task")
    commands = [lrsearch_command("run", "mine.toml", "--workers", 2, env=env).wait()]
    assert "postgresql://me:***@db/x did not take *** or ***" in commands[0].stderr
    assert "stopped" not in commands[0].stderr

    commands.append(lrsearch_command("extend", "mine", "--seeds", 2, *task, env=env).wait(1))
    assert "set LRSEARCH_OPTION_SOURCE" in commands[-1].stderr
    env |= {"LRSEARCH_OPTION_SOURCE": "postgresql://me:hunter2@db/x", "LRSEARCH_OPTION_API_KEY": "hunter3"}
    commands.append(lrsearch_command("extend", "mine", "--seeds", 2, "--workers", 1, *task, env=env).wait())
    commands.append(lrsearch_command("train", "mine.toml", "--trial", 1).wait())

    assert not any("hunter" in command.stdout + command.stderr for command in commands)
    assert not any(b"hunter" in file.read_bytes() for file in tmp_path.glob("lrsearch.db*"))
