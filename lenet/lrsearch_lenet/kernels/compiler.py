"""Compile kernels with Numba, once for each source text and CPU."""

import hashlib
import inspect
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from filelock import FileLock
from platformdirs import user_cache_path

from lrsearch_lenet.kernels.target import registers, target

type Kernel = Callable[..., None]

# No fast-math, which would let NaN vanish. Kernels allocate nothing, so `_nrt` turns reference counting off.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that only other kernels call."""
    return cast(Callable[P, R], numba.njit(**_INNER)(function))


def inlined[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a kernel that becomes part of each caller, however long it is, so vectors stay in registers."""
    return cast(Callable[P, R], numba.njit(forceinline=True, **_INNER)(function))


@cache
def entry_point[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Make a module-level kernel callable from Python. It releases the GIL, and is cached on disk."""
    folder = user_cache_path("lrsearch") / "kernels" / _fingerprint(function)
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # With a read-only home, each process compiles for itself.
        return cast(Callable[P, R], compiled)
    _cache_in(folder, compiled)

    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        if not compiled.overloads:  # Not `signatures`, which takes longer than a small kernel does.
            # Of several workers that start together, one compiles and the rest load its work.
            with FileLock(folder / f"{function.__name__}.lock"):
                compiled.compile(tuple(map(numba.typeof, arguments)))
        return cast(R, compiled(*arguments, **keywords))

    return call


def _fingerprint(function: Callable[..., object]) -> str:
    """Numba's own cache key misses edits to the files that a function calls into, and the tile sizes."""
    digest = hashlib.sha256(repr((numba.__version__, target(), registers())).encode())
    for folder in (Path(__file__).parent, Path(inspect.getfile(function)).parent):
        for path in sorted(folder.glob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _cache_in(folder: Path, compiled: Any) -> None:
    # Numba reads this setting when caching is turned on, so the user's own functions are not affected.
    settings = vars(numba.config)
    previous, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
    try:
        compiled.enable_caching()
    finally:
        settings["CACHE_DIR"] = previous
