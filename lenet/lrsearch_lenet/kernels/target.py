"""The vector registers of the CPU that Numba compiles for."""

import os
from typing import NamedTuple

from numba.core.registry import cpu_target

from lrsearch.errors import LrsearchError, unknown_name

TILES_VARIABLE = "LRSEARCH_TILES"


class Registers(NamedTuple):
    """A CPU's vector registers. They decide the size of tiles, never the instructions used."""

    lanes: int
    """How many float32 values one holds."""
    number: int


KINDS = {
    "avx512": Registers(lanes=16, number=32),
    "avx2": Registers(lanes=8, number=16),
    "neon": Registers(lanes=4, number=32),
    "sse": Registers(lanes=4, number=16),
}


def registers() -> Registers:
    """The registers to size tiles for: the target's own, unless the environment names another kind."""
    kind = os.environ.get(TILES_VARIABLE, "").lower() or _native_kind()
    if kind not in KINDS:
        raise LrsearchError(unknown_name(TILES_VARIABLE, kind, KINDS))
    return KINDS[kind]


def target() -> tuple[str, str, str]:
    """LLVM's triple, CPU name and features, after `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES`."""
    triple, name, features = cpu_target.target_context.codegen().magic_tuple()
    return triple, name, features


def _native_kind() -> str:
    triple, _, features = target()
    if not triple.startswith("x86"):
        return "neon"
    enabled = features.split(",")
    return "avx512" if "+avx512f" in enabled else "avx2" if "+avx" in enabled else "sse"
