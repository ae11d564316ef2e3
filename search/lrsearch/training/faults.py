"""Turns a fault in a user's code into one readable error."""

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path

import torch

from lrsearch.errors import UNDER_WAY, LrsearchError
from lrsearch.passwords import hide_known_secrets

_HINTS = {
    "Using a target size": "Give targets the shape of the outputs, as with targets.unsqueeze(1).",
    "must have the same dtype": "Give inputs the type of the model's weights, as with inputs.float().",
    "sparse": "Most optimizers need dense gradients: leave out sparse=True, or use one that does not.",
}


@contextlib.contextmanager
def users_code(doing: str) -> Iterator[None]:
    """Raise what goes wrong in the block as an LrsearchError that holds the user's traceback."""
    UNDER_WAY.append(doing)
    try:
        yield
    except LrsearchError:
        raise
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not _is_plumbing(frame.filename)]
        lines = [f"The task failed while {doing}:", "".join(report.format()).rstrip()]
        lines += [hint for sign, hint in _HINTS.items() if sign in str(error)]
        raise LrsearchError(hide_known_secrets("\n".join(lines))) from None
    finally:
        UNDER_WAY.pop()


def _is_plumbing(filename: str) -> bool:
    return (
        filename.startswith("<frozen ")
        or filename in (contextlib.__file__, torch.nn.modules.module.__file__)
        or Path(filename).is_relative_to(Path(__file__).parents[1])
    )


def described(value: object) -> str:
    """What a user's function returned, for a message."""
    if isinstance(value, torch.Tensor):
        return f"a tensor of shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an allocation failed. Only torch's own GPU allocator has a class for that."""
    signs = ("out of memory", "can't allocate memory", "_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        sign in str(error) for sign in signs
    )
