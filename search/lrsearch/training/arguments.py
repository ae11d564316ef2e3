"""Calls a loss or a metric with its arguments in the order that it asks for."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from torch import Tensor, nn

T = TypeVar("T")

_TRUTHS = {"ytrue", "true", "truth", "groundtruth", "gt", "target", "label", "labelstrue", "reference"}
_PREDICTIONS = {
    *("ypred", "yscore", "yprob", "yproba", "yhat", "pred", "predicted", "prediction"),
    *("output", "logit", "score", "prob", "labelspred"),
}


def outputs_first(function: Callable[[Tensor, Tensor], T]) -> Callable[[Tensor, Tensor], T]:
    """`function` as `(outputs, targets)`, though it be written `(y_true, y_pred)` as scikit-learn's are."""
    with suppress(ValueError, TypeError):  # It has no signature, or not two arguments by name.
        signature = inspect.signature(function.forward if isinstance(function, nn.Module) else function)
        first, second, *_ = (name.lower().replace("_", "") for name in signature.parameters)
        if _leaning(first) < _leaning(second):
            return lambda outputs, targets: function(targets, outputs)
    return function


def _leaning(name: str) -> int:
    forms = {name, name.removesuffix("s")}
    return bool(forms & _PREDICTIONS) - bool(forms & _TRUTHS)
