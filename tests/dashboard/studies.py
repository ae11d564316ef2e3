"""Studies in a chosen state, written through the product's own writers but without training."""

from dataclasses import replace
from html.parser import HTMLParser
from json import loads

from lrsearch.config.settings import Settings
from lrsearch.records.definition import TaskSummary
from lrsearch.records.epochs import EpochResult
from lrsearch.records.trials import Outcome
from lrsearch.results.summary import Summary
from lrsearch.schedules import PEAK, Schedule
from lrsearch.store.database import Database
from lrsearch.store.roster import WorkerEntry
from lrsearch.store.study import StoredStudy
from lrsearch.store.writing import Ending, Report, end_trial, report_epochs, start_trial
from lrsearch.strategy.confirming import first_look

EPOCHS = 4
UPDATES = 400
MARKUP = "<img src=x> <b>%{y}</b> *a* [l](u) | `c` www.example.org"


def new_study(storage, name="study", metric="accuracy", direction="maximize", untrained=(), **keys):
    settings = Settings.read({"trials": 3, "training": {"epochs": EPOCHS}} | keys).for_optimizer(None)
    task = TaskSummary(metric, direction, UPDATES, {}, metric == "accuracy", list(untrained))
    return StoredStudy.create(Database(storage), name, settings, task, settings.schedules.peak or PEAK.search)


def add_trial(study, schedule, score=0.9, outcome=Outcome.FINISHED, *, job=None, loss=1.0, log=None):
    """A trial whose score climbs to `score`. It is left running if that is its outcome."""
    study.refresh()
    spec = study.settings.fixed_run(Schedule.parse(str(schedule)), 0)
    job, worker = job or f"sampled/{len(study.trials)}", WorkerEntry(0, "host", 1, "cpu", "torch")
    trial_id = start_trial(study.database, (log or study.search).study_id, job, spec, {}, worker)
    scores = [score - 0.01 * left for left in reversed(range(EPOCHS))]
    history = [EpochResult(loss / epoch, each, each + 0.05, 1.0) for epoch, each in enumerate(scores, 1)]
    history = history if outcome is Outcome.FINISHED else history[:2]
    report_epochs(study.database, [Report(trial_id, history)])
    if outcome is not Outcome.RUNNING:
        end_trial(study.database, trial_id, history, Ending(outcome))
    return trial_id


def confirm(study):
    """On seed n, each candidate scores 0.001 n (trial number + 1) more than it did in the search."""
    summary = Summary(study)
    plan = first_look(summary.agenda, summary.agenda.ranking)
    for job, (number, seed) in plan.jobs().items():
        trial = summary.trial(number)
        score = trial.score + 0.001 * seed * (number + 1)
        add_trial(study, trial.schedule, score, job=job, log=study.open_reruns())
    study.record(plan=replace(plan, final_for=summary.agenda.terms), confirmed=plan)


def confirmed_study(storage, **keys):
    study = new_study(storage, **keys)
    for schedule, score in [("constant:peak=0.02", 0.85), ("cosine:peak=0.1", 0.88), ("wsd:peak=0.2", 0.92)]:
        add_trial(study, schedule, score)
    confirm(study)
    return study


def named_study(storage, name="study"):
    """Like the textbook's: fixed schedules only, scored on the test data."""
    named = {"plain": "cosine:peak=0.1", MARKUP: "cosine:peak=0.1,warmup=0.25"}
    training = {"epochs": EPOCHS, "data": "all"}
    study = new_study(storage, name, trials=0, training=training, schedules={"named": named})
    for label, schedule in study.settings.schedules.named.items():
        add_trial(study, schedule, job=f"named/{label}")
    confirm(study)
    return study


class Page(HTMLParser):
    """A page's text, tags and figures."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.sections, self.figures = "", set(), [], {}
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.tags.add(tag)
        if tag == "section":
            self.sections.append(named["id"])
        if "data-figure" in named:
            self.figures[named["id"].removeprefix("figure-")] = loads(named["data-figure"])

    def handle_data(self, data):
        self.text += data
