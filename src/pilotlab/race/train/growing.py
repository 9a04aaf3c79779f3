"""Giving a driver what traffic needs: rays so close that no box hides between, and more units."""

import math
from itertools import pairwise

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pilotlab.kernel.float32 import f32
from pilotlab.kernel.streams import stream_key, uniforms
from pilotlab.race.sim.layout import Layout
from pilotlab.race.train.mirror import weight_tables

_GAP_AHEAD_DEG = 2.0  # between rays, at most
_GAP_GROWTH = 0.2  # of the angle; to the side, only near things matter
_HIDDEN_UNITS = (48, 24)


def for_traffic(layout: Layout) -> Layout:
    """What it has keeps its place. A layout that is fit for traffic stays as it is."""
    rays = sorted((s for s in layout.sensors if s.kind == "ray"), key=lambda s: s.angle_deg or 0)
    added = []
    for pair in pairwise(rays):
        inner, outer = sorted(pair, key=lambda ray: abs(ray.angle_deg or 0))
        first, gap = inner.angle_deg or 0, (outer.angle_deg or 0) - (inner.angle_deg or 0)
        count = math.ceil(abs(gap) / (_GAP_AHEAD_DEG + _GAP_GROWTH * abs(first)))
        added += [replace(inner, angle_deg=first + gap * n / count) for n in range(1, count)]
    least = _HIDDEN_UNITS + (0,) * len(layout.hidden_layers)
    hidden = tuple(map(max, layout.hidden_layers, least))
    return replace(layout, sensors=(*layout.sensors, *added), hidden_layers=hidden)


def grown(genome: NDArray[f32], old: Layout, new: Layout, seed: int) -> NDArray[f32]:
    """It drives as before: new units get random weights, but nothing listens to them yet."""
    larger = (2 * uniforms(stream_key(seed, "growing"), new.weight_count) - 1).astype(f32)
    for table, own in zip(weight_tables(new, larger), weight_tables(old, genome), strict=True):
        table *= 2 / math.sqrt(table.shape[1])
        table[: len(own)] = np.pad(own, ((0, 0), (0, table.shape[1] - own.shape[1])))
    return larger
