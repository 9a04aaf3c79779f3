"""Which weights change together, so that a driver treats left and right alike.

Hidden units are twinned, 0 with 1, 2 with 3 and so on; a twin sees the mirror image of the world.
The brake also changes against the throttle, so that the two do not fight.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.race.sim.layout import Layout

_SIDED = ("lateral_speed", "yaw_rate", "steering_angle", "steering")


class Mirror(NamedTuple):
    """Weight i takes the draw of weight `source[i]`, times `sign[i]`: 1, -1 or 0."""

    source: NDArray[np.uint32]
    sign: NDArray[np.float64]


def weight_tables(layout: Layout, genome: NDArray[Any]) -> list[NDArray[Any]]:
    """Views of each layer: a row for each unit, its bias in the first column."""
    shapes = [(units, inputs + 1) for inputs, units in pairwise(layout.widths)]
    parts = np.split(genome, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def mirror_of(layout: Layout) -> Mirror:
    own = np.arange(layout.weight_count, dtype=np.uint32)
    mirror = Mirror(own.copy(), np.ones(len(own)))
    sources, signs = weight_tables(layout, mirror.source), weight_tables(layout, mirror.sign)
    if twins := mirror_images(layout):
        for source, sign, (inputs, units) in zip(sources, signs, pairwise(twins), strict=True):
            columns, column_flips = np.array([(0, 1), *((i + 1, flip) for i, flip in inputs)]).T
            rows, row_flips = np.array(units).T
            image, flips = source[rows][:, columns], np.outer(row_flips, column_flips)
            sign[:] = np.where(image < source, flips, 1)
            sign[(image == source) & (flips < 0)] = 0
            source[:] = np.minimum(source, image)
    if "throttle" in layout.outputs and "brake" in layout.outputs:
        throttle, brake = layout.outputs.index("throttle"), layout.outputs.index("brake")
        sources[-1][brake], signs[-1][brake] = sources[-1][throttle], -signs[-1][throttle]
    return mirror


def mirror_images(layout: Layout) -> list[list[tuple[int, int]]] | None:
    """For each unit of each layer, its mirror image and the sign that it takes there.

    None if a ray has no twin on the other side: such a driver has no symmetry.
    """
    inputs = []
    for index, sensor in enumerate(layout.sensors):
        if sensor.angle_deg and sensor.angle_deg % 180:
            twin = msgspec.structs.replace(sensor, angle_deg=-sensor.angle_deg)
            if layout.sensors.count(twin) != 1 or layout.sensors.count(sensor) != 1:
                return None
            inputs.append((layout.sensors.index(twin), 1))
        else:
            inputs.append((index, -1 if sensor.kind in _SIDED else 1))
    hidden = [
        [(min(unit ^ 1, width - 1), 1) for unit in range(width)] for width in layout.hidden_layers
    ]
    outputs = [(slot, -1 if name in _SIDED else 1) for slot, name in enumerate(layout.outputs)]
    return [inputs, *hidden, outputs]
