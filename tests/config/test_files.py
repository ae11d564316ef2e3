import pytest

from lrsearch import LrsearchError
from lrsearch.config.files import bundled_studies, load_study_file
from lrsearch.config.overrides import parse_assignments
from lrsearch.config.settings import Settings
from lrsearch.schedules import FAMILIES, Choice, Range

CLEAN = """\
# Café
task = "lenet"
[training]
batch_size = 64
optimizer = "adamw"
[schedules]
families = ["cosine", "one_cycle"]
peak = { low = 0.001, high = 0.01, log = true }
"""
SHOUTED = """\
Task = "LeNet"
[TRAINING]
Batch-Size = 64.0
optimizer = " AdamW "
[Schedules]
families = ["One-Cycle", "COSINE", "cosine"]
PEAK = { Low = 1e-3, HIGH = 1e-2, log = true }
"""


@pytest.fixture
def read(tmp_path):
    def read(content, overrides=None):
        (tmp_path / "study.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_study_file(tmp_path / "study.toml", overrides).settings

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_study(read, encoding):
    assert read(CLEAN.replace("\n", "\r\n").encode(encoding)) == read(CLEAN)


def test_names_in_another_letter_case_are_the_same_study(read):
    assert read(SHOUTED) == read(CLEAN)


def test_quoted_numbers_and_pasted_spaces_are_the_same_study(read):
    assert read(CLEAN.replace("0.001", '"0.001"').replace("64", '"64"').replace(" = ", "\xa0= ")) == read(
        CLEAN
    )


@pytest.mark.parametrize("size", ["4", '"4"', "4.0"])
def test_a_pack_is_spelled_like_any_whole_number(read, size):
    assert read(f"training.pack = {size}").training.pack == 4


def test_only_the_path_of_an_npz_is_made_absolute(read, tmp_path):
    typed = {"url": "https://example.org/mnist.npz", "table": "data.csv"}
    options = read(
        'task = "a.py:b"\noptions.file = "a.npz"', {f"options.{k}": v for k, v in typed.items()}
    ).options
    assert options == typed | {"file": str(tmp_path / "a.npz")}


def test_every_key_has_a_default(read):
    assert read("").schedules.families == tuple(sorted(FAMILIES))
    read("").check_runnable()


@pytest.mark.parametrize("name", bundled_studies())
def test_bundled_studies_are_runnable_and_survive_storage(name):
    settings = load_study_file(name).settings
    settings.check_runnable()
    assert Settings.read(settings.to_dict()) == settings


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("trails = 5", "Unknown key 'trails'. Did you mean 'trials'"),
        ("[training]\nepoch = 5", "training: Unknown key 'epoch'. Did you mean 'epochs'"),
        ("epochs = 5", r"'epochs' belongs under \[training\]"),
        ("[confirm]\ntrials = 5", "'trials' belongs at the top"),
        ('schedules.families = ["cosin"]', "Did you mean 'cosine'"),
        ("schedules.cosine.flor = 0.1", "Did you mean 'floor'"),
        ('[schedules]\nfamilies = ["wsd"]\ncosine.floor = 0', "cosine has settings, but is not one of"),
        ("schedules.peak = { low = 0.3, high = 0.01 }", "schedules.peak: .*low = 0.3, high = 0.01"),
        ("schedules.warmup = { low = 0, high = 0.3, log = true }", "must start above 0"),
        ("schedules.warmup = { low = 0, high = 30 }", "warmup must be a number from 0 to 1"),
        ("schedules.peak = { low = 0.1 }", "needs both ends"),
        ("schedules.peak = [0.01, 0.3]", "A range is written { low"),
        ("schedules.peak = nan", "got nan"),
        ('schedules.named.mine = "cosine:peek=1"', "schedules.named.mine: "),
        ("training.momentum = 1", "momentum must be a number from 0 to 0.999999"),
        ("training.epochs = 0", "training.epochs: .* 1; got 0"),
        ("training.epochs = true", "got True"),
        ("training.epochs = 2.5", "got 2.5"),
        ("training.epochs = 1_000_000", "10000; got 1000000"),
        ('training.optimizer = "adam"', "Unknown optimizer 'adam'"),
        ("training = 5", "should be a table"),
        ("trials = 1_000_000_000", "100000; got"),
        ("confirm.seeds = 1", "one seed cannot measure noise"),
        ('task = "my_task.py"', 'as in "my_task.py:task"'),
        ("trials = 1\nTrials = 2", "given twice"),
        ("trials = 40,5", "Not valid TOML: .*line 1"),
        ("trials = 5\ntask = \u201clenet\u201d", "The line is: task = \u201clenet\u201d$"),
        ("options.url = postgresql://me:secret@db/x", r"The line is: .*me:\*\*\*@db"),
        (r'task = "tasks\new.py:task"', "a backslash starts an escape"),
        ('task = "données.py:task"'.encode("cp1252"), "Save the file as UTF-8"),
        ("training.pack = 1025", "from 1 to 1024; got 1025"),
        pytest.param("trials = " + "9" * 5000, "Not valid TOML: .*5000 digits", id="long number"),
        pytest.param("a." * 2000 + "b = 1", "Not valid TOML", id="deep key"),
        pytest.param("#" * 1_000_001, "may have 1,000,000 bytes", id="huge"),
        pytest.param("a = " + "[" * 5000, "Not valid TOML", id="deep"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(LrsearchError, match=f"study.toml: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('training.data = "all"', "must not choose"),
        ("trials = 0", "Nothing to run"),
        ('trials = 0\ntraining.data = "all"\nschedules.named.p = "plateau:peak=0.1"', "from the test data"),
        ("schedules.families = []", "empty"),
    ],
)
def test_settings_that_make_no_study_are_refused(read, content, message):
    with pytest.raises(LrsearchError, match=message):
        read(content).check_runnable()


def test_set_replaces_any_key(read):
    assignments = [
        "Training.Epochs=5",
        "training.optimizer=sgd",
        "schedules.families=wsd,cosine",
        "schedules.peak.high=0.5",
        "training.weight_decay={low=1e-4, high=1e-2, log=true}",
        "schedules.named.My-Own=linear:peak=0.1",
    ]
    settings = read(CLEAN, parse_assignments(assignments))
    assert (settings.training.epochs, settings.training.optimizer, settings.training.batch_size) == (
        5,
        "sgd",
        64,
    )
    assert settings.schedules.families == ("cosine", "wsd")
    assert settings.schedules.peak == Range(0.001, 0.5, log=True)
    assert settings.training.spaces["weight_decay"] == Range(1e-4, 1e-2, log=True)
    assert list(settings.schedules.named) == ["My-Own"]
    with pytest.raises(LrsearchError, match="KEY=VALUE"):
        parse_assignments(["epochs"])


def test_the_options_of_a_users_task_keep_their_spelling(read):
    mine = read(
        'task = "a.py:b"\n[Options]\nnumClasses = 3\nweights = { T-shirt = 2 }', {"options.weights.Bag": 1}
    )
    assert mine.options == {"numClasses": 3, "weights": {"T-shirt": 2, "Bag": 1}}
    assert read('[OPTIONS]\nINIT = "pytorch"').options == {"init": "pytorch"}


def test_a_list_of_names_is_a_choice(read):
    name, parameter = next((n, p) for n, p in FAMILIES["wsd"].parameters.items() if p.options)
    settings = read("", {f"schedules.wsd.{name}": list(parameter.options[:2])})
    assert settings.schedules.shapes["wsd"][name] == Choice(tuple(sorted(parameter.options[:2])))


def test_a_task_file_is_relative_to_the_study_file(tmp_path):
    (tmp_path / "study.toml").write_text("task = 'Tasks\\My.py:Task'")
    assert load_study_file(tmp_path / "study").task == f"{tmp_path}/Tasks/My.py:Task"


def test_a_missing_study_suggests_a_bundled_one():
    with pytest.raises(LrsearchError, match=r"no study file at quik\. .*Did you mean 'quick'"):
        load_study_file("quik")


def test_the_file_is_named_for_its_own_faults_and_not_for_those_of_an_override(tmp_path):
    (file := tmp_path / "mine.toml").write_text("training.epochs = 3")
    with pytest.raises(LrsearchError, match=r"^training\.epochs: "):
        load_study_file(file, {"training.epochs": 0})
    file.write_text("training.epochs = 0")
    with pytest.raises(LrsearchError, match=r"^mine\.toml: training\.epochs: "):
        load_study_file(file, {"seed": 1})
