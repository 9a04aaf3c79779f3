"""Random free-form circuits: a polygon that grows bends, hairpins and chicanes, then is rounded.

Only `+ - * / sqrt` are used, so a seed gives the same circuit on every machine.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from pilotlab.kernel import exact
from pilotlab.kernel.dice import Dice
from pilotlab.race.track.centre_line import COLUMNS, CentreLine
from pilotlab.race.track.freeform_hall import BUILDINGS, hall_lanes
from pilotlab.race.track.sections import Floats, norms, steps

Scale = Literal["full", "small", "hall", "room", "floor"]

# Lengths below are metres at full scale; a small circuit is drawn at that size, then shrunk.
_ARC_POINTS = 24
_CHECK_SPACING_M = 8.0
_ATTEMPTS = 25  # for each feature, before the circuit goes without it
_WIDTH_SWING = 0.22  # share by which the road widens or narrows along the lap
_SHARPEST_COS = -0.97
# A hall is drawn at its true size.
_LEAST_HALF_LANE_M = 0.6
_HALL_ROUGHNESS_M = 0.08


class _Style(NamedTuple):
    shrink: float
    reach_m: tuple[float, float]  # from the middle to the first polygon's corners
    width_m: tuple[float, float]
    tightest_m: float  # radius; a little more than the matching car's turning circle
    roughness_m: float  # of the walls, at most
    spacing_m: float


_STYLES: dict[Scale, _Style] = {
    "full": _Style(1, (300, 850), (9, 16), 10, 0.25, 5),
    # Tracks for 1:10 cars are wider for their length, and their walls are ducts or scans.
    "small": _Style(10, (100, 420), (13, 30), 9, 0.9, 3),
}


class _Corner(NamedTuple):
    x: float
    y: float
    radius_m: float  # wanted; short edges give less
    skew: float  # the way in over the way out: above 1 the bend tightens


# Ahead along an edge, to its left, and the radius.
_Shape = list[tuple[float, float, float]]
_Feature = Callable[[Dice, float, float], _Shape]


def random_centre_line(seed: int, scale: Scale = "full") -> CentreLine:
    """It starts on a straight, and runs clockwise for about half of the seeds."""
    dice = Dice(seed)
    indoors = scale in BUILDINGS
    points, widths, shrink = (*_hall(dice, scale), 1) if indoors else _circuit(dice, scale)
    millimetres = np.rint(np.hstack([points - points[0], widths]) * (1000 / shrink))
    table = millimetres / 1000 + 0.0
    return CentreLine(table[:, :2], table[:, 2:], np.arange(len(table)) + 2)


def centre_line_csv(line: CentreLine) -> str:
    rows = np.hstack([line.points, line.widths]).tolist()
    lines = [f"# {','.join(COLUMNS)}", *(",".join(f"{cell:.3f}" for cell in row) for row in rows)]
    return "\n".join(lines) + "\n"


def _circuit(dice: Dice, scale: Scale) -> tuple[Floats, Floats, float]:
    """Points and widths, and by how much to shrink them."""
    style = _STYLES[scale]
    width_m = dice.between(*style.width_m)
    widest_m = width_m * (1 + _WIDTH_SWING) + 2 * style.roughness_m
    tightest_m = max(style.tightest_m, 0.52 * widest_m)
    points = _evenly(_grow(dice, style, widest_m, tightest_m), style.spacing_m)
    points[:, 1] *= dice.pick((-1, 1))
    widths = np.column_stack([_side(dice, style, width_m / 2, len(points)) for _ in range(2)])
    return points, widths, style.shrink


def _hall(dice: Dice, scale: Scale) -> tuple[Floats, Floats]:
    """Its walls bulge into the lanes, the more so where those are wide."""
    points, widths = hall_lanes(dice, BUILDINGS[scale])
    most_m = (widths.min() - _LEAST_HALF_LANE_M) * 0.6
    for side in widths.T:
        side -= most_m * np.maximum(_wander(dice, len(points), dice.between(8, 30)), 0)
        side -= _HALL_ROUGHNESS_M * dice.share() * abs(_wander(dice, len(points), 1))
    return (points, widths) if dice.pick((True, False)) else (points * (1, -1), widths[:, ::-1])


def _grow(dice: Dice, style: _Style, widest_m: float, tightest_m: float) -> Floats:
    """Add features one by one, keeping each that fits. The closing edge is the start's straight."""
    reach_m, line = dice.between(*style.reach_m), None
    while line is None:
        corners = _polygon(dice, reach_m)
        line = _valid_line(corners, widest_m, tightest_m)
    extras = [_bend, _bend, _bend, _sweep, _sweep, _esses, _hairpin, _chicane]
    features = [_bend, _hairpin, _chicane, *(dice.pick(extras) for _ in range(dice.whole(0, 10)))]
    for feature in features:
        for _ in range(_ATTEMPTS):
            grown = _with_feature(corners, feature, dice, tightest_m)
            if (longer := _valid_line(grown, widest_m, tightest_m)) is not None:
                corners, line = grown, longer
                break
    return line


def _polygon(dice: Dice, reach_m: float) -> list[_Corner]:
    count, squash = dice.whole(3, 5), dice.between(0.4, 1)
    corners = []
    for index in range(count):
        cos, sin = exact.cos_sin_deg(360 * (index + dice.between(0.2, 0.8)) / count)
        out_m = reach_m * dice.between(0.7, 1.2)
        corners.append(_Corner(out_m * cos, out_m * sin * squash, _radius(dice), _skew(dice)))
    return corners


def _radius(dice: Dice, low_m: float = 10, high_m: float = 220) -> float:
    return low_m * exact.exp(dice.share() * exact.log(high_m / low_m))


def _skew(dice: Dice) -> float:
    return dice.pick((1.0, _radius(dice, 0.6, 1.7)))


def _with_feature(
    corners: list[_Corner], feature: _Feature, dice: Dice, tightest_m: float
) -> list[_Corner]:
    """On any edge but the closing one; long edges are likelier."""
    edges = steps(np.array(corners)[:, :2])[:-1]
    lengths = norms(edges)
    ends = np.cumsum(lengths)
    edge = int(np.searchsorted(ends, dice.share() * ends[-1]))
    first, length_m, side = corners[edge], float(lengths[edge]), dice.pick((-1, 1))
    cos, sin = (edges[edge] / length_m).tolist()
    added = [
        _Corner(
            first.x + ahead * cos - side * left * sin,
            first.y + ahead * sin + side * left * cos,
            radius_m,
            _skew(dice),
        )
        for ahead, left, radius_m in feature(dice, length_m, tightest_m)
    ]
    return [*corners[: edge + 1], *added, *corners[edge + 1 :]]


def _bend(dice: Dice, length_m: float, _: float) -> _Shape:
    return [(length_m * dice.between(0.2, 0.8), length_m * dice.between(0.15, 0.6), _radius(dice))]


def _sweep(dice: Dice, length_m: float, _: float) -> _Shape:
    ahead, left = dice.between(0.3, 0.7), dice.between(0.04, 0.3)
    return [(length_m * ahead, length_m * left, _radius(dice, 80, 700))]


def _esses(dice: Dice, length_m: float, _: float) -> _Shape:
    count, pitch_m = dice.whole(2, 4), dice.between(50, 130)
    first_m = (length_m - count * pitch_m) * dice.share()
    return [
        (first_m + pitch_m * (n + 0.5), pitch_m * dice.between(0.1, 0.4) * side, _radius(dice, 30))
        for n, side in zip(range(count), (1, -1, 1, -1), strict=False)
    ]


def _hairpin(dice: Dice, length_m: float, tightest_m: float) -> _Shape:
    """Out from the edge and back, round two corners that meet."""
    radius_m = tightest_m * _radius(dice, 1.1, 3)
    at_m, depth_m = length_m * dice.between(0.25, 0.75), length_m * dice.between(0.2, 0.7)
    mouth_m, lean_m = radius_m * dice.between(1, 4), depth_m * dice.between(-0.5, 0.5)
    return [
        (at_m - mouth_m, 0, _radius(dice)),
        (at_m + lean_m - radius_m, depth_m, 2 * radius_m),
        (at_m + lean_m + radius_m, depth_m, 2 * radius_m),
        (at_m + mouth_m, 0, _radius(dice)),
    ]


def _chicane(dice: Dice, length_m: float, tightest_m: float) -> _Shape:
    """A sharp step sideways, and a gentler way back."""
    at_m, step_m = length_m * dice.between(0.3, 0.8), tightest_m * dice.between(1.2, 4.5)
    across_m = at_m + step_m * dice.between(-0.3, 1.8)
    back_m = across_m + step_m * dice.between(1.5, 6)
    first, second = (tightest_m * dice.between(1.05, 2.5) for _ in range(2))
    return [(at_m, 0, first), (across_m, step_m, second), (back_m, 0, _radius(dice, 20))]


def _valid_line(corners: list[_Corner], widest_m: float, tightest_m: float) -> Floats | None:
    """The rounded polygon, unless a bend is too tight or the road comes too near itself."""
    line = _rounded(corners, tightest_m)
    if line is None:
        return None
    x, y = _evenly(line, _CHECK_SPACING_M).T
    dx, dy = x[:, None] - x, y[:, None] - y
    apart_m = 1.04 * exact.hypot(widest_m, _CHECK_SPACING_M / 2)
    first, second = np.nonzero(dx * dx + dy * dy < apart_m * apart_m)
    between = np.minimum(abs(first - second), len(x) - abs(first - second))
    return line if between.max() * _CHECK_SPACING_M <= 1.7 * apart_m else None


def _rounded(corners: list[_Corner], tightest_m: float) -> Floats | None:
    """Each corner becomes a conic arc: a circle's, where its skew is 1."""
    table = np.array(corners)
    points, radius_m, skew = table[:, :2], table[:, 2], table[:, 3]
    lengths = norms(steps(points))
    leaving = steps(points) / lengths[:, None]
    arriving = np.roll(leaving, 1, axis=0)
    cos = arriving[:, 0] * leaving[:, 0] + arriving[:, 1] * leaving[:, 1]
    if cos.min() < _SHARPEST_COS:
        return None
    half_cos = np.sqrt((1 + cos) / 2)
    half_tan = np.sqrt(np.maximum(1 - cos, 1e-6) / 2) / half_cos
    way_out = np.maximum(radius_m, 1.01 * tightest_m) * half_tan
    way_in = way_out * skew
    room = lengths.copy()
    room[-1] /= 2  # the rest stays straight
    fits = np.minimum(room / (way_out + np.roll(way_in, -1)), 1)
    kept = np.minimum(fits, np.roll(fits, 1))
    way_in, way_out = way_in * kept, way_out * kept
    t = (np.arange(_ARC_POINTS + 1) / _ARC_POINTS)[:, None]
    before, middle, after = (1 - t) * (1 - t), 2 * t * (1 - t) * half_cos[:, None, None], t * t
    back, on = (arriving * way_in[:, None])[:, None], (leaving * way_out[:, None])[:, None]
    arcs = points[:, None] + (after * on - before * back) / (before + middle + after)
    if _bends_within(arcs, tightest_m):
        return None
    return np.vstack([(arcs[-1, -1] + arcs[0, 0]) / 2, *arcs])


def _bends_within(arcs: Floats, radius_m: float) -> bool:
    """Is the circle through any three neighbouring points smaller than this?"""
    first, second = (arcs[:, 1:-1] - arcs[:, :-2]), (arcs[:, 2:] - arcs[:, 1:-1])
    cross = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    a, b, c = (norms(side.reshape(-1, 2)) for side in (first, second, first + second))
    return bool((a * b * c < 2 * radius_m * abs(cross.ravel())).any())


def _evenly(ring: Floats, spacing_m: float) -> Floats:
    edges = steps(ring)
    lengths = norms(edges)
    ends = np.cumsum(lengths)
    count = math.ceil(ends[-1] / spacing_m)
    marks = np.arange(count) * (ends[-1] / count)
    edge = np.searchsorted(ends, marks, "right")
    share = 1 - (ends[edge] - marks) / lengths[edge]
    return np.asarray(ring[edge] + share[:, None] * edges[edge])


def _side(dice: Dice, style: _Style, mean_m: float, count: int) -> Floats:
    """One side's widths: slow swells, and a rough wall."""
    swell = _wander(dice, count, dice.between(40, 250) / style.spacing_m)
    rough = _wander(dice, count, dice.between(1, 4)) * dice.share() * dice.share()
    return np.asarray(mean_m * (1 + _WIDTH_SWING * swell) + style.roughness_m * rough)


def _wander(dice: Dice, count: int, rows_apart: float) -> Floats:
    """A closed curve that eases between random values from -1 to 1."""
    knots = np.array([dice.between(-1, 1) for _ in range(math.ceil(count / rows_apart))])
    knot, rest = np.divmod(np.arange(count) * len(knots), count)
    t = rest / count
    return np.asarray(knots[knot] + (np.roll(knots, -1) - knots)[knot] * t * t * (3 - 2 * t))
