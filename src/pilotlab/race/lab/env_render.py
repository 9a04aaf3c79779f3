"""The Gymnasium environments' `rgb_array` frames: a close view of a car and its rays."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.race.lab.course import Cars, Course
from pilotlab.race.sim.layout import RAY
from pilotlab.race.sim.sensors import ray_ends
from pilotlab.race.sim.state import LANES

if TYPE_CHECKING:
    from pilotlab.race.lab.draw import Painter

RENDER_MODES = ["rgb_array"]


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise InputError("must be 'rgb_array' or None", place="render_mode")
    return mode


class EnvRenderer:
    def __init__(self) -> None:
        self._painters: dict[Course, Painter] = {}

    def frame(self, cars: Cars, number: int) -> NDArray[np.uint8]:
        from pilotlab.race.lab.draw import OBSTACLE, OPPONENT, Body, Painter

        cars.observe(number)  # the cars share one table of hits
        course, (block, lane) = cars.course, divmod(number, LANES)
        if course not in self._painters:
            self._painters[course] = Painter(course.track)
        painter, state = self._painters[course], cars.fleet.cars[block]
        hits = cars.fleet.hits[0][course.model.brain.sensors["kind"] == RAY]
        xs, ys = ray_ends(state["sensor_x"], state["sensor_y"], hits)
        body = Body(
            float(state["x"][lane]),
            float(state["y"][lane]),
            math.atan2(state["sin"][lane], state["cos"][lane]),
            course.car.length_m,
            course.car.width_m,
            int(state["piece"][lane]),
            ray_ends=list(zip(xs[:, lane], ys[:, lane], strict=True)),
            ray_start=(float(state["sensor_x"][lane]), float(state["sensor_y"][lane])),
        )
        others = [
            Body(
                float(other["x"][lane]),
                float(other["y"][lane]),
                math.atan2(other["sin"][lane], other["cos"][lane]),
                2 * float(other["half_length"][lane]),
                2 * float(other["half_width"][lane]),
                int(other["rear_piece"][lane]),
                OPPONENT if row < course.traffic.opponents else OBSTACLE,
                is_box=row >= course.traffic.opponents,
            )
            for row, other in enumerate(cars.fleet.bodies[block])
            if other["present"][lane]
        ]
        return painter.paint([*others, body], painter.follow(body))
