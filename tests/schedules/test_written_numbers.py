"""Numbers as people and YAML write them."""

import json
import re

import pytest
import yaml

from lrsearch.config.files import load_study_file
from lrsearch.errors import LrsearchError
from lrsearch.schedules import Schedule

TIMES = [
    "cosine.warmup",
    "cosine.end",
    "exponential.every",
    "step.every",
    *(f"multi_step.{milestone}" for milestone in ("first", "second", "third", "fourth")),
    "one_cycle.rise",
    "cyclic.rise",
    "wsd.cooldown",
]


def test_a_number_in_text_is_that_number():
    schedule = Schedule("cosine", peak=1e-3, warmup=0.05, floor=0.01, stairs=10, multipliers=[1, 0.1])
    written = {"peak": "1e-3", "warmup": "1/20", "floor": " 1E-2", "stairs": "1e1"}
    written["multipliers"] = ["1", "1e-1"]
    assert Schedule("cosine", **written) == schedule
    assert Schedule("cosine", peak=1).replace(**written) == schedule
    assert Schedule.from_dict(yaml.safe_load("{family: rex, peak: 1e-3}")) == Schedule("rex", peak=0.001)
    assert schedule.rates("1e2").tolist() == schedule.rates(100).tolist()


@pytest.mark.parametrize("text", ["", "nan", "1e999", "1/0", "0,1", "%", "-5%", "500%"])
def test_other_text_is_refused_as_it_was_written(text):
    with pytest.raises(LrsearchError, match=re.escape(f"got {text!r}.") + "$"):
        Schedule("cosine", peak=0.1, warmup=text)


@pytest.fixture(params=["Schedule", "parse", "study file"])
def read(request, tmp_path):
    """One setting's value, once it has been through a route."""

    def read(family, key, value):
        if request.param == "Schedule":
            return Schedule(family, peak=0.1, **{key: value}).to_dict()[key]
        if request.param == "parse":
            return Schedule.parse(f"{family}:peak=0.1,{key}={value}").to_dict()[key]
        path = "warmup" if key == "warmup" else f"{family}.{key}"
        (tmp_path / "study.toml").write_text(f'task = "lenet"\nschedules.{path} = {json.dumps(value)}')
        schedules = load_study_file(tmp_path / "study.toml").settings.schedules
        return schedules.warmup if key == "warmup" else schedules.shapes[family][key]

    return read


@pytest.mark.parametrize("setting", TIMES)
@pytest.mark.parametrize("wrong", [500, "5%"])
def test_a_refused_count_or_percentage_shows_a_form_that_works(read, setting, wrong):
    family, key = setting.split(".")
    with pytest.raises(LrsearchError) as refusal:
        read(family, key, wrong)
    [form] = re.findall(rf"write {key}=([\w/]+(?:\.\d+)?)", str(refusal.value))
    assert read(family, key, re.sub("[A-Z_]+", "10000", form)) == 0.05


def test_the_coarse_share_of_a_multiscale_run_shows_it_too(tmp_path):
    (tmp_path / "study.toml").write_text('task = "lenet"\nmultiscale = { grids = "16-32", coarse = 5 }')
    with pytest.raises(LrsearchError, match="write coarse=5/EPOCHS"):
        load_study_file(tmp_path / "study.toml")


def test_a_height_takes_the_advice_for_percentages_only(read):
    with pytest.raises(LrsearchError, match=r"write floor=0\.07\."):
        read("cosine", "floor", "7%")
    with pytest.raises(LrsearchError) as refusal:
        read("cosine", "floor", 500)
    assert "write" not in str(refusal.value)
