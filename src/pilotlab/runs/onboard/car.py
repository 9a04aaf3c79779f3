"""A made-up coupé, stretched to the recorded car's length and width. It faces +x."""

import numpy as np
import shapely

from pilotlab.runs.onboard.shapes import Floats, Triangles, choose, loft, prism

LENGTH_M, WIDTH_M = 4.5, 1.9  # as it is drawn here

_PAINT, _STRIPE, _GLASS, _CARBON = "#1668f0", "#f6f7f9", "#17222f", "#1b1c20"
_LAMP, _RIM = "#ff2a1c", "#c4c9d1"
_AXLES_M, _WHEEL_M = (-1.36, 1.36), 0.35

# Along the car: x, half the width, the height of the middle, and of the wings above that.
_BODY = (
    (-2.25, 0.80, 0.84, 0.00),
    (-1.90, 0.89, 0.87, 0.03),
    (-1.36, 0.93, 0.87, 0.08),
    (-0.60, 0.89, 0.84, 0.02),
    (0.40, 0.88, 0.81, 0.00),
    (1.36, 0.93, 0.71, 0.16),
    (1.85, 0.89, 0.61, 0.12),
    (2.13, 0.76, 0.49, 0.04),
    (2.25, 0.56, 0.36, 0.00),
)
_CABIN = (
    (-1.85, 0.46, 0.84),
    (-1.25, 0.60, 1.06),
    (-0.70, 0.68, 1.20),
    (-0.20, 0.70, 1.22),
    (0.20, 0.70, 1.14),
    (0.65, 0.68, 0.95),
    (0.98, 0.52, 0.72),
)
# Across it, as shares of half the width. The stripes' edges are among them.
_HALF = np.concatenate([[0, 0.05, 0.15, 0.26], np.sin(np.linspace(0.34, np.pi / 2, 20))])
_ACROSS = np.concatenate([-_HALF[:0:-1], _HALF])
_SHARE = np.abs(_ACROSS[1:] + _ACROSS[:-1]) / 2
_STRIPED = (_SHARE > 0.05) & (_SHARE < 0.26)


def car_triangles(length_m: float, width_m: float, paint: str = _PAINT) -> list[Triangles]:
    stretch = np.array([length_m / LENGTH_M, width_m / WIDTH_M, length_m / LENGTH_M])
    parts = [_body(paint), _cabin(paint), *_wheels(), *_tail()]
    return [Triangles(part.corners * stretch, part.colors) for part in parts]


def _smooth(table: tuple[tuple[float, ...], ...], count: int) -> Floats:
    """Its columns, each as [section, 1], with the corners between its rows rounded off."""
    rows = np.array(table)
    for _ in range(count):
        cuts = np.stack([0.75 * rows[:-1] + 0.25 * rows[1:], 0.25 * rows[:-1] + 0.75 * rows[1:]], 1)
        rows = np.vstack([rows[0], *cuts, rows[-1]])
    return rows.T[..., None]


def _rings(x: Floats, y: Floats, z: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _body(paint: str) -> Triangles:
    x, half, middle, wings = _smooth(_BODY, 3)
    sill = 0.13
    top = middle + wings * np.exp(-(((np.abs(_ACROSS) - 0.78) / 0.24) ** 2))
    rings = _rings(x, half * _ACROSS, sill + (top - sill) * (1 - _ACROSS**8) ** 0.25)
    ends = rings[[0, -1]].copy()
    ends[..., 2] = sill
    stripes = np.broadcast_to(_STRIPED, (len(rings) + 1, len(_STRIPED)))
    return loft(np.vstack([ends[:1], rings, ends[1:]]), choose((paint, _STRIPE), stripes))


def _cabin(paint: str) -> Triangles:
    x, half, roof = _smooth(_CABIN, 2)
    rings = _rings(x, half * _ACROSS, 0.7 + (roof - 0.7) * (1 - _ACROSS**4) ** 0.4)
    along = (x[1:] + x[:-1]) / 2
    screens = (_SHARE < 0.76) & ((along > 0.1) | ((along > -1.55) & (along < -0.8)))
    windows = (_SHARE > 0.85) & (along > -1.05)
    return loft(rings, choose((paint, _STRIPE, _GLASS), np.where(screens | windows, 2, _STRIPED)))


def _wheels() -> list[Triangles]:
    turn = np.linspace(0, 2 * np.pi, 25)
    radius = _WHEEL_M * np.array([0, 1, 1, 0.9, 0.66, 0.58, 0.2, 0])[:, None]
    outwards = np.array([0.62, 0.62, 0.92, 0.95, 0.95, 0.94, 0.94, 0.95])[:, None]
    colors = choose((_CARBON, _RIM), np.repeat([0, 0, 0, 0, 1, 0, 1], len(turn) - 1))
    x, z = radius * np.cos(turn), _WHEEL_M + radius * np.sin(turn)
    return [
        loft(_rings(axle + x, side * outwards, z), colors) for axle in _AXLES_M for side in (-1, 1)
    ]


def _tail() -> list[Triangles]:
    # From x to x, from y to y, and from z to z.
    blocks = [
        ((-2.25, -1.92), (-0.88, 0.88), (1.13, 1.16), _CARBON),  # the wing
        ((-2.252, -2.1), (-0.78, 0.78), (0.11, 0.38), _CARBON),  # the diffuser
        ((-2.252, -2.1), (-0.70, 0.70), (0.57, 0.71), _CARBON),
        ((1.7, 2.25), (-0.70, 0.70), (0.09, 0.12), _CARBON),  # the splitter
    ]
    for side in (-1, 1):
        blocks += [
            ((-2.12, -1.98), (0.42 * side, 0.45 * side), (0.8, 1.13), _CARBON),
            ((-2.25, -1.88), (0.88 * side, 0.90 * side), (1.04, 1.21), _STRIPE),
            ((-2.254, -2.1), (0.24 * side, 0.67 * side), (0.60, 0.68), _LAMP),
            ((-2.254, -2.1), (0.12 * side, 0.26 * side), (0.24, 0.31), _RIM),
        ]
    return [
        part
        for (back, front), (right, left), heights, color in blocks
        for part in prism(shapely.box(back, right, front, left), *heights, color, color)
    ]
