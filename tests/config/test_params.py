import pytest

from lrsearch.config.overrides import override, parse_assignments
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Choice, Range


def read(*assignments):
    return override({}, parse_assignments(assignments))


@pytest.mark.parametrize(
    ("written", "space"),
    [
        ("0.1", 0.1),
        ("'1e-3'", "1e-3"),
        ("true", True),
        ("{low=0, high=0.3}", Range(0.0, 0.3)),
        ("{Low='1e-3', HIGH=1, log=true}", Range(1e-3, 1.0, log=True)),
        ("{low=16, high=128}", Range(16, 128, integer=True)),
        ("[128, 64, 128]", Choice((128, 64))),
        ("['ReLU', 'GELU']", Choice(("ReLU", "GELU"))),
        ("[[64, 64], [128]]", Choice(([64, 64], [128]))),
        ("[[0.9, 0.95]]", [0.9, 0.95]),
    ],
)
def test_a_parameter_is_a_value_a_range_or_a_list_and_survives_storage(written, space):
    settings = read(f"params.nHeads={written}")
    assert settings.params == Settings.read(settings.to_dict()).params == {"nHeads": space}


def test_the_batch_size_takes_a_list():
    assert read("training.batch_size=[64, '32']").training.spaces == {"batch_size": Choice((64, 32))}


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("params=3", "should be a table"),
        ("params.a=[]", "a: A list has 1 to 256"),
        ("params.a=[1, 1.0]", "cannot tell"),
        ("params.a=nan", "a finite number"),
        ("params.a=1979-05-27", "a finite number"),
        ("params.a={low=0, high=1}", r"low = 0\.0"),
        ("params.a={low=2.0, high=1.0}", "must not be above"),
        ("params.a={low='a', high='b'}", "Only a number"),
        ("params.a={b=1}", "Unknown key 'b'"),
        ("params.a-b=1", "name of an argument"),
        ("params.seed=1", "uses that name itself"),
        ("params.batch_size=[1, 2]", r"belongs under \[training\]"),
        ("params.api_key=abc", r"secret under \[options\]"),
        ("training.batch_size=[32, 0]", "whole number from 1"),
        ("training.momentum=[0.8, 0.9]", "A range is written"),
    ],
)
def test_bad_ones_are_refused(assignment, message):
    with pytest.raises(LrsearchError, match=message):
        read(assignment)


def with_decay(model, weight_decay=0.1):
    pass


@pytest.mark.parametrize(
    ("assignments", "own", "message"),
    [
        (["training.optimizer=sgd"], with_decay, 'optimizer = "sgd" would be ignored'),
        (["training.momentum=0.9"], with_decay, "momentum would be ignored"),
        (["params.weight_decay=0.1"], None, r"only as training\.weight_decay"),
        (["params.weight_decay=0.1", "training.weight_decay=0.2"], with_decay, "only as training"),
    ],
)
def test_a_setting_that_the_optimizer_would_ignore_is_refused(assignments, own, message):
    with pytest.raises(LrsearchError, match=message):
        read(*assignments).for_optimizer(own)


def test_defaults_apply_only_to_a_built_in_optimizer():
    assert read().for_optimizer(None).training.values == {
        "momentum": 0.9,
        "weight_decay": 1e-3,
        "batch_size": 128,
    }
    assert read().for_optimizer(with_decay).training.values == {"batch_size": 128}
    assert read("training.weight_decay=0.2").for_optimizer(with_decay).training.values["weight_decay"] == 0.2
