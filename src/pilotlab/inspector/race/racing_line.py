"""The fastest line as the page receives it, with the track position of each of its points."""

from typing import Any

import msgspec
import numpy as np

from pilotlab.race.logs.locate import locate
from pilotlab.race.route.racing import plan_racing_line
from pilotlab.race.sim.car import Car
from pilotlab.race.track.geometry import track_length_m
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Track


def racing_line_answer(shown: Track, car: Car, reverse: bool) -> dict[str, Any]:
    track = load_track(shown, reverse=reverse)
    line = plan_racing_line(track, car, fastest=True)
    answer = msgspec.structs.asdict(line) | {"car": car.name, "car_length_m": car.length_m}
    if line.available:
        # The first point is abreast of the start, from which a recording counts its progress.
        local = np.subtract(line.points, track.origin)
        progress_m = locate(track, local).progress_m
        if reverse:
            answer["pieces"] = locate(shown, local).pieces.tolist()
        lap_m = track_length_m(track)
        rising_m = np.maximum.accumulate(np.clip(progress_m - progress_m[0], 0, lap_m))
        answer["track_position_m"] = [*rising_m.tolist(), lap_m]
    return answer
