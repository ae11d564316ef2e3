"""The one-line form of a schedule: `cosine:peak=0.1,warmup=1/20`."""

from collections.abc import Callable, Mapping
from itertools import groupby

from lrsearch.errors import LrsearchError
from lrsearch.schedules.parameters import MOST_UPDATES, Parameter, canonical, read_value

REPEATS = Parameter("Epochs in a row with one multiplier", 1, 1, 1e6, integer=True)


def read(text: str) -> dict[str, object]:
    """Split the text into the family and its settings, which are left for `Schedule` to check."""
    family, _, listed = text.partition(":")
    settings: dict[str, object] = {"family": family}
    for setting in filter(str.strip, listed.split(",")):
        name, equals, value = setting.partition("=")
        name = canonical(name)
        if not equals:
            raise LrsearchError(
                f"A schedule is written like cosine:peak=0.1,warmup=0.05, but {setting.strip()!r} has no '='."
            )
        if name in settings:
            raise LrsearchError(f"{name} is given twice in {text!r}.")
        settings[name] = _read_multipliers(value) if name == "multipliers" else read_value(value)
    return settings


def write(settings: Mapping[str, object], number: Callable[[float], str]) -> str:
    """The reverse of `read`, with each float spelled by `number`."""

    def spell(value: object) -> str:
        if isinstance(value, list):
            runs = [(spell(multiplier), len(list(run))) for multiplier, run in groupby(value)]
            return ":".join(
                multiplier if count == 1 else f"{multiplier}x{count}" for multiplier, count in runs
            )
        return number(value).removesuffix(".0") if isinstance(value, float) else str(value)

    listed = ",".join(f"{name}={spell(value)}" for name, value in settings.items() if name != "family")
    return f"{settings['family']}:{listed}"


def _read_multipliers(text: str) -> list[float | str]:
    """`1x3:0.5` is 1, 1, 1, 0.5."""
    runs = []
    for run in text.lower().split(":"):
        multiplier, times, count = run.partition("x")
        repeats = REPEATS.number("A multiplier's count", read_value(count)) if times else 1
        runs.append((read_value(multiplier), int(repeats)))
    # Before they are written out: a short text can stand for more than memory holds.
    if (total := sum(repeats for _, repeats in runs)) > MOST_UPDATES:
        raise LrsearchError(f"A schedule may have {MOST_UPDATES:,} multipliers, got {total:,}.")
    return [multiplier for multiplier, repeats in runs for _ in range(repeats)]
