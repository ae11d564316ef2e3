"""Scores as text."""

import math
from collections.abc import Iterable
from itertools import pairwise

_LEAST_DIGITS, _MOST_DIGITS = 4, 13


class ScoreFormat:
    """Writes scores, and their differences, to the place at which a given set of them can be told apart."""

    def __init__(self, scores: Iterable[float | None] = ()) -> None:
        """The first of `scores` sets the scale."""
        given = [score for score in scores if score is not None and math.isfinite(score)]
        self._size = next((abs(score) for score in given if score), 0.5)
        least, most = (digits - 1 - _exponent(self._size) for digits in (_LEAST_DIGITS, _MOST_DIGITS))
        apart = [(low, high) for low, high in pairwise(sorted(given)) if high - low > 10.0**-most]
        if apart:  # Two digits of the whole spread, however far from 0 it lies.
            least = min(most, max(least, 1 - _exponent(max(given) - min(given))))
        places = range(least, most)
        self.places = next((n for n in places if all(round(a, n) != round(b, n) for a, b in apart)), most)
        """After the point."""

    def __call__(self, score: float | None, *, signed: bool = False) -> str:
        if score is None:
            return "–"
        sign, places = "+" if signed else "", self.places
        if not score or not math.isfinite(score):
            return f"{score:{sign}.{min(max(places, 0), 8)}f}"
        if abs(score) > 1e3 * max(1, self._size):  # Far from the others, as an exploded loss is.
            return f"{score:{sign}.4g}"
        if abs(score) > 1e-12 * self._size:  # Only rounding error may read as 0.
            places = max(places, -_exponent(abs(score)))
        if 1e-4 <= self._size < 1e7:
            return f"{score:{sign}.{max(places, 0)}f}"
        return f"{score:{sign}.{max(0, places + _exponent(abs(score)))}e}"


def _exponent(value: float) -> int:
    return math.floor(math.log10(value))
