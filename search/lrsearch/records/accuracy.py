"""Where the metric is accuracy, the API and JSON give each score under that name too."""

from typing import Any

ACCURACY = "accuracy"

_SCORES = ("score", "test_score", "averaged_score", "best_score")


class AccuracyNames:
    """For a class with a `metric`, and a `score` or `test_score`."""

    @property
    def accuracy(self) -> float | None:
        return self._as_accuracy("score")

    @property
    def test_accuracy(self) -> float | None:
        return self._as_accuracy("test_score")

    def _as_accuracy(self, name: str) -> float | None:
        metric, score = (getattr(self, each) for each in ("metric", name))
        if metric != ACCURACY:
            raise AttributeError(f"The metric is {metric}, not accuracy. Its value is `{name}`.")
        return None if score is None else float(score)


def with_accuracy(data: dict[str, Any], metric: str) -> dict[str, Any]:
    named = {name.replace("score", ACCURACY): data[name] for name in _SCORES if name in data}
    return data | named if metric == ACCURACY else data
