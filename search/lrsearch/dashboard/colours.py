"""One colour per schedule family, the same in every figure."""

from functools import cache
from itertools import product

import numpy as np

from lrsearch.schedules import FAMILIES, find_family

# The families that are drawn together most often. The rest get computed colours.
CHOSEN = {"constant": "#80868b", "cosine": "#2f7de1", "wsd": "#e06a10", "polynomial": "#1a9e5c"}
# A contrast of 3 to 1, which WCAG asks of graphics, against both white and a near-black page.
DARKEST, LIGHTEST = 0.135, 0.295


def family_colour(name: str) -> str:
    """The family's colour as `#rrggbb`, legible on light and dark pages."""
    return _palette(tuple(FAMILIES))[find_family(name).name]


def dashes(earlier: int) -> tuple[int, ...]:
    """Tell a family's lines apart, in line widths: solid, dashed, dotted, then a dash with ever more dots."""
    plain = [(), (4, 2), (1, 1)]
    return plain[earlier] if earlier < len(plain) else (6, 1) + (1, 1) * (earlier - 2)


def dash_style(lengths: tuple[int, ...]) -> str:
    """`dashes` as Plotly and SVG take them."""
    return ",".join(f"{2 * length}px" for length in lengths) or "solid"


@cache
def _palette(names: tuple[str, ...]) -> dict[str, str]:
    """Give each family in turn the legible colour that looks least like any already taken."""
    levels = [f"{level:02x}" for level in range(0x20, 0xE9, 0x14)]  # short of the extremes, which glare
    colours = [*CHOSEN.values(), *("#" + "".join(channels) for channels in product(levels, repeat=3))]
    encoded = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255
    light = ((encoded + 0.055) / 1.055) ** 2.4  # sRGB, whose linear part lies below these levels
    luminance = light @ [0.2126, 0.7152, 0.0722]
    legible = (luminance >= DARKEST) & (luminance <= LIGHTEST)
    # Oklab: a space in which distance follows how different two colours look.
    cones = light @ np.transpose([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
    looks = np.cbrt(cones) @ np.transpose(
        [[0.21, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]]
    )

    taken = {name: index for index, name in enumerate(CHOSEN)}
    for name in names:
        if name not in taken:
            nearest = np.linalg.norm(looks[:, None] - looks[list(taken.values())], axis=2).min(axis=1)
            taken[name] = int(np.argmax(nearest * legible))
    return {name: colours[index] for name, index in taken.items()}
