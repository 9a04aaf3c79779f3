"""The game's shapes, which the inspector and the painter both draw.

A sprite is filled polygons, back to front. Its box runs from -1 to 1 with y down, and it faces up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

SPACE = "#090d1c"
BURST_FRAMES = 10

# Of what is drawn over the game.
INKS = {
    "root": "#22e0ff",
    "member": "#b76bff",
    "script": "#ffc933",
    "box": "#d5deee",
    "hull": "#ff4d6d",
    "selected": "#ffffff",
    "culprit": "#ff7a1a",
    "suspect": "#f2ff5c",
    "span": "#4f8cff",
    "maneuver": "#3dff8f",
    "replanned": "#b8ffd6",
}

_INK, _WHITE, _STEEL, _IRON = "#0b0e18", "#f6f9ff", "#aab6cc", "#566179"
# Rock, its panels, and its lit rim; levels take them in turn.
ROCKS = (
    ("#16344a", "#1d445f", "#4fb0c6"),
    ("#3b2622", "#4d322b", "#d98452"),
    ("#262a52", "#313769", "#8089ee"),
    ("#1c3729", "#254734", "#6cbf7f"),
    ("#3a2140", "#4b2b53", "#cf72b4"),
)
SIDES = {"top": (0, -1), "bottom": (0, 1), "left": (-1, 0), "right": (1, 0)}


class Layer(NamedTuple):
    colour: str
    points: Points


def _polygon(colour: str, *flat: float) -> Layer:
    return Layer(colour, np.reshape(flat, (-1, 2)).astype(float))


def _mirrored(colour: str, *flat: float) -> Layer:
    """From its right half."""
    half = _polygon(colour, *flat).points
    return Layer(colour, np.vstack([half, half[::-1] * (-1, 1)]))


def _disc(colour: str, radius: float, x: float = 0, y: float = 0, sides: int = 20) -> Layer:
    return _star(colour, radius, radius, sides // 2, x, y)


def _star(colour: str, outer: float, inner: float, tips: int, x: float = 0, y: float = 0) -> Layer:
    angles = (np.arange(2 * tips) + (outer == inner) / 2) * np.pi / tips
    radii = np.resize([outer, inner], 2 * tips)
    return Layer(colour, np.column_stack([x + radii * np.sin(angles), y - radii * np.cos(angles)]))


def _ring(colour: str, outer: float, inner: float) -> Layer:
    circle = _disc(colour, 1, sides=28).points
    closed = np.vstack([circle, circle[0]])
    return Layer(colour, np.vstack([closed * outer, closed[::-1] * inner]))


def _slab(colour: str, left: float, top: float, right: float, bottom: float) -> Layer:
    return _polygon(colour, left, top, right, top, right, bottom, left, bottom)


def _square(colour: str, half: float, chamfer: float = 0) -> Layer:
    near = half - chamfer
    return _mirrored(colour, near, -half, half, -near, half, near, near, half)


def _glow(colour: str, radius: float) -> list[Layer]:
    return [_disc(f"{colour}1c", radius), _disc(f"{colour}30", (radius + 1) / 2)]


def _orb(colour: str) -> list[Layer]:
    return [
        _disc(f"{colour}38", 1.55, sides=14),
        _disc(colour, 1.05),
        _disc(_WHITE, 0.58, sides=12),
    ]


def _token(colour: str, *emblem: Layer) -> list[Layer]:
    return [*_glow(colour, 1.3), _disc(colour, 0.86), _disc(_INK, 0.7), *emblem]


def _ship(flame: float) -> list[Layer]:
    return [
        _mirrored("#3aa0ff55", 0.42, 0.7, 0.34, 1.3, 0, flame + 0.5),
        _mirrored("#8fd8ff", 0.26, 0.7, 0.18, 1.15, 0, flame),
        _mirrored("#2563d9", 0.2, -0.45, 1.12, 0.45, 1.16, 1.05, 0.3, 0.7),
        _mirrored("#6fb1ff", 0.2, -0.45, 1.12, 0.45, 1.0, 0.6, 0.2, 0.05),
        *(_polygon(_WHITE, s * 1.05, -0.25, s * 1.2, 1.05, s * 0.9, 0.95) for s in (-1, 1)),
        _mirrored(_WHITE, 0, -1.35, 0.3, -0.5, 0.42, 0.55, 0.28, 0.92),
        _polygon("#b9c8e4", 0, -1.35, 0.3, -0.5, 0.42, 0.55, 0.28, 0.92, 0, 0.92),
        _mirrored("#12306e", 0, -0.65, 0.17, -0.15, 0.13, 0.22),
    ]


def _burst(age: int) -> list[Layer]:
    share = (age + 1) / BURST_FRAMES
    radius, opacity = 0.45 + 0.75 * share**0.6, f"{round(255 * (1.05 - share)):02x}"
    angles = np.arange(7) * 2.4
    return [
        _ring(f"#ff8a3d{opacity}", radius, radius * (0.62 + 0.35 * share)),
        _star(f"#ffd76a{opacity}", 0.95 * (1.1 - share), 0.45 * (1.1 - share), 7),
        _disc(f"#ffffff{opacity}", 0.42 * (1.05 - share)),
        *(
            _disc(f"#ffe9b0{opacity}", 0.07, x, y, 4)
            for x, y in 1.3 * radius * np.column_stack([np.cos(angles), np.sin(angles)])
        ),
    ]


def _sparkle(age: int) -> list[Layer]:
    share = (age + 1) / BURST_FRAMES
    return [_ring(f"#9dffc8{round(255 * (1.05 - share)):02x}", 0.5 + share, 0.42 + share)]


def _rim(colour: str, x: int, y: int) -> list[Layer]:
    """Along one side of a tile, and brighter where the light from the top left falls on it."""

    def band(opacity: str, depth: float) -> Layer:
        low, high = (-1 if step <= 0 else 1 - depth for step in (x, y))
        far_x, far_y = (1 if step >= 0 else depth - 1 for step in (x, y))
        return _slab(colour + opacity, low, high, far_x, far_y)

    return [band("22", 0.5), band("ff" if x + y < 0 else "99", 0.14)]


def _terrain() -> dict[str, list[Layer]]:
    sprites = {}
    for level, (rock, panel, rim) in enumerate(ROCKS):
        sprites[f"rock{level}"] = [_square(rock, 1)]
        sprites[f"panel{level}"] = [_square(panel, 0.78, 0.22)]
        sprites[f"vent{level}"] = [_slab(panel, -0.6, y, 0.6, y + 0.2) for y in (-0.55, -0.1, 0.35)]
        sprites[f"lamp{level}"] = [_square(panel, 0.5, 0.2), _disc(f"{rim}aa", 0.16, sides=8)]
        sprites |= {f"{side}{level}": _rim(rim, *step) for side, step in SIDES.items()}
    return sprites


_RED, _WINE, _ORANGE, _PINK = "#ff5468", "#9c1f3f", "#ff9a3d", "#ff5fb8"

# In the order of drawing.
SPRITES: dict[str, list[Layer]] = {
    "haze": [_disc("#3550c805", radius, sides=36) for radius in np.linspace(1, 0.2, 7).tolist()],
    "dust": [_disc("#8fa3dd77", 1, sides=4)],
    "star": [_star("#d5e0ffbb", 1.8, 0.55, 4)],
    "shadow": [_square("#00000055", 1)],
    **_terrain(),
    "crate": [
        _square("#3d2a12", 1),
        _square("#b9823a", 0.9, 0.14),
        _square("#6e4a1e", 0.66),
        _polygon("#b9823a", -0.7, -0.48, -0.48, -0.7, 0.7, 0.48, 0.48, 0.7),
        _slab("#ecc078", -0.76, -0.9, 0.76, -0.78),
    ],
    "shop": [
        _square("#2fe0b022", 1, 0.35),
        _ring("#2fe0b0", 0.92, 0.84),
        _mirrored("#2fe0b0", 0.4, -0.5, 0.56, -0.1),
        _slab("#c8fff0", -0.42, -0.02, 0.42, 0.48),
        _slab("#0d3a36", -0.12, 0.14, 0.12, 0.48),
    ],
    "cash": _token("#ffd84d", _mirrored("#ffd84d", 0, -0.52, 0.36, 0, 0, 0.52)),
    "repair": _token(
        "#52f09a",
        _slab("#52f09a", -0.46, -0.14, 0.46, 0.14),
        _slab("#52f09a", -0.14, -0.46, 0.14, 0.46),
    ),
    "power": _token("#6fb8ff", _mirrored("#cfe7ff", 0, -0.52, 0.44, 0.04, 0.16, 0.04, 0.16, 0.46)),
    "supply": [
        _square("#ff6f9133", 1, 0.2),
        *(_slab("#ff9db4", -0.8, top, 0.8, top + 0.3) for top in (-0.8, -0.15, 0.5)),
    ],
    "beam_end": [_disc("#ff4d6d", 1), _disc("#ffe3e9", 0.4)],
    "beam": [_square("#ff4d6d", 1), _slab("#ffe3e9", -1, -0.4, 1, 0.4)],
    "warning": [_square("#ff4d6d44", 1)],
    "beacon": [_ring("#8fa3dd99", 1, 0.8), _star("#c9d6ff", 0.6, 0.22, 4)],
    "turret": [
        _square(_IRON, 1, 0.5),
        _square("#2a3145", 0.82, 0.42),
        _slab(_STEEL, -0.2, -1.25, 0.2, 0),
        _disc(_ORANGE, 0.54),
        _disc("#ffe2b8", 0.22, sides=10),
    ],
    "launcher": [
        _square("#5c7a26", 1, 0.35),
        _square("#243014", 0.8, 0.25),
        *(_disc("#b8e84a", 0.3, x, y, 12) for x in (-0.38, 0.38) for y in (-0.38, 0.38)),
        *(_disc(_WINE, 0.15, x, y, 8) for x in (-0.38, 0.38) for y in (-0.38, 0.38)),
    ],
    "limb": [_star(_STEEL, 1.2, 0.8, 6), _disc("#3b4359", 0.74), _disc(_RED, 0.34, sides=12)],
    "plate": [
        _square(_STEEL, 1, 0.35),
        _square(_IRON, 0.84, 0.3),
        _mirrored("#7c89a4", 0.54, -0.84, 0.84, -0.54, 0.84, -0.2, 0, 0.25),
    ],
    "part": [
        _mirrored(_WINE, 0.6, -1, 1, -0.5, 1, 0.45, 0.4, 1),
        _mirrored("#d8435c", 0.5, -0.8, 0.78, -0.42, 0.78, 0, 0, 0.3),
        _disc(_INK, 0.42, 0, 0.2),
        _disc(_ORANGE, 0.26, 0, 0.2, 12),
    ],
    "core": [
        *_glow(_RED, 1.5),
        _mirrored(_WINE, 0.35, -1, 0.7, -0.7, 1.05, -1, 1.05, 0.35, 0.75, 1.1, 0.5, 0.7, 0.25, 1),
        _mirrored("#d8435c", 0.3, -0.85, 0.85, -0.4, 0.85, 0.25, 0.3, 0.78),
        _disc(_INK, 0.6),
        _disc(_ORANGE, 0.47),
        _disc("#fff0c8", 0.3),
        _mirrored(_INK, 0, -0.32, 0.1, 0, 0, 0.32),
    ],
    "enemy": [
        _mirrored(_WINE, 0.4, -1, 1, -0.55, 1, 1, 0.55, 0.5, 0.3, 1),
        _mirrored(_RED, 0.32, -0.82, 0.8, -0.42, 0.45, 0.3, 0, 0.72),
        _mirrored(_WHITE, 0, -0.4, 0.26, -0.1, 0, 0.25),
    ],
    "link": [
        _star("#b3307d", 1.18, 0.82, 5),
        _disc(_PINK, 0.74),
        _disc("#4a1035", 0.42, 0, -0.1, 12),
        _disc(_WHITE, 0.2, 0, -0.16, 8),
    ],
    "swarmer": [
        _mirrored(_WINE, 0, -0.6, 0.6, -0.25, 0.95, -0.9, 1.15, 0.3, 0.65, 1.05, 0, 0.5),
        _mirrored(_RED, 0, -1.15, 0.42, -0.2, 0.92, 0.28, 0.36, 0.42, 0, 0.95),
        _mirrored("#ffe9c2", 0, -0.5, 0.2, -0.05, 0, 0.3),
    ],
    "bolt": [
        _mirrored("#3aa0ff55", 0, -1.35, 1.2, 0.1, 0.95, 1.25, 0.45, 0.6, 0, 2.6),
        _mirrored("#d8f1ff", 0, -1, 1, 0.2, 0.8, 0.9, 0, -0.1),
    ],
    "shielded": [_disc("#6fb8ff26", 1.9), _ring("#a8d6ffaa", 1.9, 1.78)],
    "ship0": _ship(1.55),
    "ship1": _ship(1.9),
    "cockpit": [_disc(_WHITE, 1.45), _disc("#ff2d55", 1)],
    **{f"burst{age}": _burst(age) for age in range(BURST_FRAMES)},
    **{f"sparkle{age}": _sparkle(age) for age in range(BURST_FRAMES)},
    "homer": [
        _mirrored("#ff9a3daa", 0.4, 0.8, 0, 2.6),
        _mirrored("#7fa82c", 0.3, -0.1, 1, 1, 0.3, 0.8),
        _mirrored("#e2f7a8", 0, -1.3, 0.48, -0.5, 0.48, 0.9),
    ],
    "shell": [*_glow(_ORANGE, 1.8), _star(_ORANGE, 1.3, 0.85, 8), _disc("#5a2208", 0.55)],
    "fragment": [_disc("#ff9a3d44", 1.7, sides=12), _star("#ffd9a0", 1.5, 0.65, 4)],
    "shot": _orb(_RED),
    "faint": [_ring("#8fa3dd88", 1, 0.6)],
    "slow": _orb(_PINK),
    "steady": _orb(_ORANGE),
    "fast": _orb("#5aa9ff"),
    "brick": [_square(f"{_PINK}38", 1.4, 0.4), _square(_PINK, 1), _square(_WHITE, 0.55)],
}
NUMBERS = {name: number for number, name in enumerate(SPRITES)}
