import pytest

from lrsearch.config.files import load_study_file
from lrsearch.config.overrides import override
from lrsearch.config.settings import Settings
from lrsearch.errors import LrsearchError
from lrsearch.multiscale.ladder import Ladder
from lrsearch.records.changes import changed
from lrsearch.records.definition import StudyDefinition
from lrsearch.schedules import Schedule


@pytest.mark.parametrize("grids", ["8-16-32", [8, 16, 32], ["32", " 8 - 16 - 32"], [[8, 16, 32]]])
def test_every_spelling_gives_the_ladder_and_direct_training(grids):
    settings = override({}, {"multiscale.grids": grids, "multiscale.recognised": {"low": 0.5, "high": 1}})
    assert settings.multiscale.grids == ((8, 16, 32), (32,))
    assert Settings.read(settings.to_dict()) == settings
    assert Ladder.of(settings.fixed_run(Schedule("cosine", peak=0.1), 0).params) == Ladder(
        (8, 16, 32), 0.5, 0.75, 0.5
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"grids": "32-8"}, "rising grids"),
        ({"grids": [0, 8]}, "rising grids"),
        ({"grids": True}, "rising grids"),
        ({"grids": ["8-16", "8-32"]}, "end on the same grid"),
        ({"grids": "1-2-3-4"}, "epochs must be at least 4"),
        ({"grids": 32, "recognised": 315}, "from 0 to 1, got 315"),
        ({"grids": 32, "stop": 0}, "multiscale.stop"),
        ({"stop": 1.0}, "no grids"),
    ],
)
def test_bad_tables_are_refused(table, message):
    with pytest.raises(LrsearchError, match=message):
        Settings.read({"multiscale": table, "training": {"epochs": 3}})


def test_a_data_file_is_relative_to_where_it_was_named_and_may_move(tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "a.toml").write_text('[options]\nfile = "../data/a.npz"\noutputs = "sigmoid"')
    monkeypatch.chdir(tmp_path)
    stored = load_study_file("mine/a.toml").settings
    assert stored.options == {"file": str(tmp_path / "data" / "a.npz"), "outputs": "sigmoid"}
    moved = load_study_file("mine/a.toml", {"options.file": "b.npz"}).settings
    assert moved.options["file"] == str(tmp_path / "b.npz")
    definition = StudyDefinition("id", stored, None, 0.1)
    changed(definition, "a", moved)
    with pytest.raises(LrsearchError, match=r"options\.outputs"):
        changed(definition, "a", load_study_file("mine/a.toml", {"options.outputs": "softmax"}).settings)


def test_settings_stored_before_there_were_ladders_still_match():
    stored = Settings().to_dict()
    del stored["multiscale"], stored["training"]["shuffle"]
    assert Settings.read(stored) == Settings()
    assert Ladder.of(Settings().fixed_run(Schedule("cosine", peak=0.1), 0).params) is None
