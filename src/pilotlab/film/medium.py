"""A scene's fields as the table that the tracer reads."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pilotlab.core.errors import InputError
from pilotlab.film import scene as parts
from pilotlab.film.camera import across, unit
from pilotlab.film.checks import MAX_INDEX
from pilotlab.film.plume import plume_bounds, plume_departures
from pilotlab.film.scene import AnyField, Grid, Scene, Vector
from pilotlab.film.trace import fields as kinds
from pilotlab.film.trace.fields import FIELD, Floats, Medium
from pilotlab.film.trace.integrator import METHOD
from pilotlab.film.trace.regions import fill_indices
from pilotlab.film.trace.spline import fit_spline
from pilotlab.film.trace.vectors import FAR

Row = dict[str, Any]  # columns of FIELD, with `strength`, `drop` and perhaps `samples`

BLOB_SIGMAS = 6.0  # a tail is cut where 1.5e-8 of the peak is left
HAZE_THICKNESSES = 6.0

# The error estimate is that of the fourth-order solution, and the sixth-order one is kept.
_ESTIMATE_OVER_ERROR = 20.0
# Samples are good to a few parts in a thousand, so a weak grid is integrated no more finely.
_GRID_SLACK = 100.0
_KNOT_CAUTION = 5e-4  # the estimate sees little of the error that a step over a knot makes
# In cells, or in the lengths over which the gradient changes if those are shorter. A step's samples
# are at most 0.38 of it apart, so none passes over a cell: no error estimate sees a faint feature.
_GRID_STRIDE = 2.6
_HAZE_STRIDE = 3.1  # thicknesses; the layer has no feature that the error estimate could miss
_PROBES = 21  # along each axis, where overlapping fields might bring the index to zero


def build_medium(scene: Scene) -> Medium:
    """The scene's bound, in the last row, is left for `set_bound`."""
    ambient = ambient_index(scene)
    rows = [_row(field, ambient, scene.trace.tolerance) for field in scene.fields]
    table = np.zeros(len(rows) + 1, FIELD)
    table["radius"], table["bottom"], table["top"] = FAR, -FAR, FAR
    table["kind"][-1] = kinds.BOUND
    samples = [row.pop("samples", np.zeros(0)) for row in rows]
    drops = [row.pop("drop", 0.0) for row in rows]
    for index, row in enumerate(rows):
        allowance = _ESTIMATE_OVER_ERROR * scene.trace.tolerance * row.pop("strength", 1.0)
        row["allowance"] = max(allowance, 1e-16)
        row["sag"] = 0.1 * scene.trace.tolerance * row["size"]
        row["first"] = sum(map(len, samples[:index]))
        for column, value in row.items():
            table[column][index] = value
    table["per_radius"] = 1 / table["radius"]
    joined = samples[0] if len(samples) == 1 else np.concatenate([np.zeros(0), *samples])
    medium = Medium(table, joined, ambient, METHOD)
    if sum(drops) >= ambient:
        _check_overlaps(medium, [index for index, drop in enumerate(drops) if drop > 0])
    return medium


def set_bound(medium: Medium, bound: float) -> None:
    """Also notes whose edges each region may meet, by a ball around each."""
    table = medium.fields
    table["radius"][-1], table["per_radius"][-1] = bound, 1 / bound
    low, high, is_box = table["low"], table["high"], table["is_box"] > 0
    centres = np.where(is_box[:, None], (low + high) / 2, table["center"])
    heights = np.where(table["top"] < FAR, np.maximum(table["top"], -table["bottom"]), 0)
    diagonals = np.linalg.norm(high - low, axis=1)
    radii = 1.001 * np.where(is_box, diagonals / 2, np.hypot(table["radius"], heights))
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    meets = apart <= radii[:, None] + radii
    meets[:, -1] = apart[:, -1] + radii >= bound
    table["meets"] = meets @ (1 << np.arange(len(table)))


def ambient_index(scene: Scene) -> float:
    if scene.ambient_index is not None:
        return scene.ambient_index
    grids = (field for field in scene.fields if isinstance(field, Grid))
    return next(map(boundary_index, grids), 1.0)


def boundary_index(grid: Grid) -> float:
    """The index of the median sample on the grid's faces."""
    faces = [np.moveaxis(grid.values, axis, 0)[[0, -1]].ravel() for axis in range(3)]
    value = float(np.quantile(np.concatenate(faces).astype(float), 0.5, method="lower"))
    return value if grid.quantity == "index" else 1 + grid.gladstone_dale * value


def indices_at(medium: Medium, points: ArrayLike) -> Floats:
    rows = np.array(points, float, order="C").reshape(-1, 3)
    indices = np.empty(len(rows))
    fill_indices(medium, rows, indices)
    return indices


def field_reach(medium: Medium) -> float:
    """How far from the origin the fields' features lie. Endless ones count by their size."""
    reach = 0.0
    for field in medium.fields[:-1]:
        lengths = [field["size"], field["radius"], abs(field["bottom"]), abs(field["top"])]
        corner = np.maximum(np.abs(field["low"]), np.abs(field["high"]))
        size = max(length for length in lengths if length < FAR)
        reach = max(reach, math.hypot(*field["center"]) + size, math.hypot(*corner))
    return reach


def steps_across_grids(medium: Medium) -> int:
    """The steps that the grids' cells force on a ray which crosses them all, corner to corner."""
    grids = medium.fields[medium.fields["kind"] == kinds.GRID]
    return int(np.ceil(np.linalg.norm(grids["counts"], axis=1) / grids["stride"]).sum())


def _row(field: AnyField, ambient: float, tolerance: float) -> Row:
    # In a quadratic field, a step of this many radians of the ray's oscillation is accepted.
    swing = min(2.6 * (_ESTIMATE_OVER_ERROR * tolerance) ** 0.2, 0.8)
    match field:
        case parts.Luneburg():
            return _round(kinds.QUADRATIC, field.center, field.radius, stride=1.414 * swing) | {
                "radius": field.radius,
                "seamless": 1,
                "amplitude": 2,
                "curvature": field.radius**-2,
            }
        case parts.FishEye():
            extent = field.extent or FAR
            row = _round(kinds.FISH_EYE, field.center, field.radius, stride=0.5)
            drop = max(1 - 2 / (1 + (extent / field.radius) ** 2), 0)
            return row | {"radius": extent, "growth": 0.4, "drop": drop * (1 - 1e-15)}
        case parts.Rod():
            return _rod(field, swing)
        case parts.Blob():
            return _round(kinds.BLOB, field.center, field.sigma, stride=1.5) | {
                "radius": BLOB_SIGMAS * field.sigma,
                "seamless": 1,
                "amplitude": field.amplitude,
                "edge": field.amplitude * math.exp(-0.5 * BLOB_SIGMAS**2),
                "strength": min(10 * abs(field.amplitude), 1),
                "drop": max(-field.amplitude, 0),
            }
        case parts.Radial():
            return _radial(field)
        case parts.Mirage():
            return _mirage(field)
        case parts.Haze():
            return _haze(field)
        case parts.BlackHole():
            return _round(kinds.BLACK_HOLE, field.center, field.mass, stride=0) | {"growth": 0.4}
        case parts.Plume():
            padded = np.pad(plume_departures(field), 1)
            return _grid(padded, plume_bounds(field))
        case parts.Grid():
            return _grid(_padded_departures(field, ambient), field.bounds)


def _round(kind: int, center: ArrayLike, size: float, stride: float) -> Row:
    return {"kind": kind, "center": center, "size": size, "stride": stride * size}


def _rod(rod: parts.Rod, swing: float) -> Row:
    stride = min(swing / max(abs(rod.gradient), 1e-30), rod.length + rod.radius)
    rim_index = rod.index * math.sqrt(1 - (rod.gradient * rod.radius) ** 2)
    return _round(kinds.QUADRATIC, rod.center, rod.radius, stride / rod.radius) | {
        "axis": unit(rod.axis),
        "axial": 1,
        "radius": rod.radius,
        "bottom": -rod.length / 2,
        "top": rod.length / 2,
        "amplitude": rod.index**2,
        "curvature": (rod.index * rod.gradient) ** 2,
        "strength": min(abs(rod.gradient) * rod.radius, 1),
        "drop": max(1 - rim_index, 0),
    }


def _radial(field: parts.Radial) -> Row:
    if field.amplitude is not None:
        return _round(kinds.POWER, field.center, field.radius, 1 / (1 + field.exponent)) | {
            "radius": field.radius,
            "seamless": 1,
            "amplitude": field.amplitude,
            "exponent": field.exponent,
            "strength": min(10 * abs(field.amplitude), 1),
            "drop": max(-math.expm1(field.amplitude), 0),
        }
    from scipy.interpolate import PchipInterpolator

    radii = np.array(field.radii or np.linspace(0, field.radius, len(field.index)))
    cubics = PchipInterpolator(radii, np.array(field.index) - 1).c
    stride = min(max(2 * np.diff(radii).min() / field.radius, 1 / 128), 0.5)
    return _round(kinds.PROFILE, field.center, field.radius, stride) | {
        "radius": field.radius,
        "counts": len(radii) - 1,
        "samples": np.column_stack([radii[:-1], cubics.T]).ravel(),
        "strength": min(10 * np.ptp(field.index), 1) * _KNOT_CAUTION,
        "drop": max(1 - min(field.index), 0),
    }


def _mirage(field: parts.Mirage) -> Row:
    level = field.top if field.level is None else field.level
    depth = field.top - field.bottom
    lowest = min(1 + field.gradient * (height - level) for height in (field.bottom, field.top))
    return _round(kinds.QUADRATIC, parts.ORIGIN, depth, stride=0.5) | {
        "axis": unit(field.up),
        "bottom": field.bottom,
        "top": field.top,
        "amplitude": 1 - field.gradient * level,
        "lift": field.gradient / 2 * unit(field.up),
        "flatness": min(max(math.sqrt(abs(field.gradient) * depth), 1e-9), 1),
        "drop": max(1 - math.sqrt(lowest), 0),
    }


def _haze(field: parts.Haze) -> Row:
    up, ripple = unit(field.up), field.ripple or 40 * field.thickness
    # Two waves that cross askew, so that they repeat no pattern that the eye finds.
    ripples = np.array([[0.93, 0.37], [-0.31, 0.69]]) @ across(up) / ripple
    flatness = max(math.sqrt(abs(field.strength)), 1e-9)
    if field.shimmer:
        flatness = max(flatness, 2 * _HAZE_STRIDE * field.thickness / ripple)
    return _round(kinds.HAZE, field.ground * up, field.thickness, _HAZE_STRIDE) | {
        "axis": up,
        "bottom": -field.thickness,
        "top": HAZE_THICKNESSES * field.thickness,
        "amplitude": -field.strength,
        "edge": -field.strength * math.exp(-HAZE_THICKNESSES),
        "shimmer": field.shimmer,
        "ripples": ripples,
        "flatness": flatness,
        "strength": min(10 * math.sqrt(abs(field.strength)), 1),
        "drop": max(field.strength * math.e * (1 + field.shimmer), 0),
    }


def _padded_departures(grid: Grid, ambient: float) -> Floats:
    padded = np.zeros([count + 2 for count in grid.values.shape])
    departures = padded[1:-1, 1:-1, 1:-1]
    departures[:] = grid.values
    if grid.quantity == "density":
        departures *= grid.gladstone_dale
        departures += 1
        if departures.max() > MAX_INDEX:
            raise InputError(f"the density gives an index above {MAX_INDEX:g}", grid.file)
    departures -= ambient
    return padded


def _grid(padded: Floats, bounds: tuple[Vector, Vector]) -> Row:
    low, high = np.array(bounds)
    counts = np.array(padded.shape) - 2
    spacing = (high - low) / (counts - 1)
    inner = padded[1:-1, 1:-1, 1:-1]
    least, greatest = float(inner.min()), float(inner.max())
    cells = max(min(fit_spline(padded), counts.max() / 8), 0.5)
    return {
        "kind": kinds.GRID,
        "center": low,
        "size": cells * spacing.min(),
        "stride": _GRID_STRIDE * min(cells, 1),
        "is_box": 1,
        "low": low,
        "high": high,
        "counts": counts,
        "per_length": 1 / spacing,
        "samples": padded.ravel(),
        "strength": min(_GRID_SLACK * (greatest - least), 1),
        "drop": max(-least, 0),
    }


def _check_overlaps(medium: Medium, lowering: list[int]) -> None:
    """Departures add, so fields that are each fine may together bring the index to zero."""
    for index in lowering:
        points = _probes(medium.fields[index])
        indices = indices_at(medium, points)
        if (lowest := indices.min()) <= 0:
            at = ", ".join(f"{value:.4g}" for value in points[indices.argmin()])
            cause = f"the fields add up to an index of {lowest:.4g} at ({at}); it must be positive"
            raise InputError(cause, place=f"field[{index}]")


def _probes(field: Any) -> NDArray[np.float64]:
    low, high = field["low"], field["high"]
    if not field["is_box"]:
        half = field["radius"] if field["radius"] < FAR else 8 * field["size"]
        middle = field["center"] + (field["bottom"] + field["top"]) / 2 * field["axis"]
        low, high = middle - half, middle + half
    axes = np.linspace(low, high, _PROBES).T
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
