"""Learning-rate schedules as plain values: a family, its parameters, and from them one rate per update."""

from lrsearch.schedules import families as families  # Importing it fills FAMILIES.
from lrsearch.schedules.family import FAMILIES, Controller, Family, find_family
from lrsearch.schedules.parameters import PEAK, WARMUP, Choice, Parameter, Range
from lrsearch.schedules.schedule import Schedule

__all__ = [
    "FAMILIES",
    "PEAK",
    "WARMUP",
    "Choice",
    "Controller",
    "Family",
    "Parameter",
    "Range",
    "Schedule",
    "find_family",
]
