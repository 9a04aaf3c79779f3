"""The racing line as the page receives it, with the track position of each of its points."""

from typing import Any

import msgspec
import numpy as np

from pilotlab.race.logs.locate import locate
from pilotlab.race.route.racing import plan_racing_line
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.model import Track


def racing_line_answer(track: Track, car: Car | None) -> dict[str, Any]:
    car = choose_car(track, car)
    line = plan_racing_line(track, car)
    answer = msgspec.structs.asdict(line) | {"car": car.name, "car_length_m": car.length_m}
    if line.available:
        # The first point is abreast of the start, from which a recording counts its progress.
        progress_m = locate(track, np.subtract(line.points, track.origin)).progress_m
        lap_m = track_length_m(track)
        rising_m = np.maximum.accumulate(np.clip(progress_m - progress_m[0], 0, lap_m))
        answer["track_position_m"] = [*rising_m.tolist(), lap_m]
    return answer
