"""Calls a loss or a metric with its arguments in the order that it asks for."""

from collections.abc import Callable
from contextlib import suppress

from torch import Tensor, nn

from lrsearch.config.params import signature_of

_TRUTHS = {"ytrue", "true", "truth", "groundtruth", "gt", "target", "label", "labelstrue", "reference"}
# These are the truth beside a prediction, and may be the outputs beside anything else.
_OFTEN_TRUTHS = {"y", "t", "ytest", "yval", "actual", "observed", "expected", "gold"}
_PREDICTIONS = {
    *(
        "ypred",
        "yscore",
        "yprob",
        "yproba",
        "yhat",
        "pred",
        "predicted",
        "prediction",
        "forecast",
        "estimate",
    ),
    *("out", "output", "logit"),
}


def takes_targets_first(function: Callable[..., object]) -> bool:
    """Whether it is written `(y_true, y_pred)`, as scikit-learn's are."""
    with suppress(ValueError, TypeError):  # It has no signature, or not two arguments by name.
        signature = signature_of(function.forward if isinstance(function, nn.Module) else function)
        names = (name.lower().replace("_", "") for name in signature.parameters)
        first, second, *_ = ({name, name.removesuffix("s")} for name in names)
        return bool(
            not second & _TRUTHS if first & _TRUTHS else first & _OFTEN_TRUTHS and second & _PREDICTIONS
        )
    return False


def outputs_first[T](function: Callable[[Tensor, Tensor], T]) -> Callable[[Tensor, Tensor], T]:
    return (
        (lambda outputs, targets: function(targets, outputs)) if takes_targets_first(function) else function
    )
