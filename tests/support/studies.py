"""Studies driven through the real dispatcher and database, with given scores in place of training."""

from lrsearch.config.overrides import override
from lrsearch.jobs.dispatcher import Dispatcher
from lrsearch.records.definition import TaskSummary
from lrsearch.records.epochs import EpochResult
from lrsearch.records.trials import Outcome
from lrsearch.schedules import PEAK
from lrsearch.store.database import Database
from lrsearch.store.roster import Roster
from lrsearch.store.study import StoredStudy
from lrsearch.store.writing import Ending, Report, end_trial, report_epochs

FAMILIES = ["constant", "cosine", "polynomial", "wsd"]


class Player:
    """Stands in for one worker."""

    def __init__(self, storage, overrides=None, *, name="study", direction="maximize", **task):
        base = {
            "trials": 40,
            "sampler": "random",
            "schedules": {"families": FAMILIES},
            "training": {"epochs": 2},
            "confirm": {"seeds": 0},
        }
        settings = override(base, overrides or {}).for_optimizer(None)
        known = {"metric": "accuracy", "updates": 100, "fingerprint": {}, "is_accuracy": "metric" not in task}
        summary, peak = (
            TaskSummary(direction=direction, **known | task),
            settings.schedules.peak or PEAK.search,
        )
        self.study = StoredStudy.create(Database(storage), name, settings, summary, peak)
        self.study.adjust(settings)
        self.roster = Roster(self.study, "cpu", "torch")
        self.dispatcher = Dispatcher(self.study, self.roster, crashed_jobs=())

    def claim(self):
        return self.dispatcher.claim()

    def finish(self, claim, score, test_score=None):
        """End a trial with this score, or as diverged if it is None."""
        epochs = 0 if score is None else claim.trial.spec.length or self.study.settings.training.epochs
        history = [EpochResult(-score, score, score, 0.1) for _ in range(epochs)]
        report_epochs(self.study.database, [Report(claim.trial.id, history)])
        whole = Outcome.SHORT if claim.trial.spec.length else Outcome.FINISHED
        ending = Ending(Outcome.DIVERGED if score is None else whole, test_score=test_score)
        end_trial(self.study.database, claim.trial.id, history, ending)
        self.dispatcher.held.discard(claim.trial.id)

    def play(self, score, test_score=lambda spec: None):
        """Run the study to its end. `score` maps a run's spec to its accuracy."""
        while claim := self.claim():
            self.finish(claim, score(claim.trial.spec), test_score(claim.trial.spec))
        return self.study
