"""Independent bodies, frame by frame: those whose course does not depend on the ship's.

They form two groups. A maneuver that holds the camera back moves the riders of the map, and
leaves the rest where they were foreseen.
"""

from typing import Annotated

import numpy as np

from pilotlab.core.jit import routine, step
from pilotlab.core.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.pilot.prediction.track import Track
from pilotlab.shmup.rules.bodies import fragment_count
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Motion, Observation, Setup, Status

GROUPS = 2  # indexed by whether a body rides the map
NO_GAP = 2**31 - 1

_FAR = 8192 * ONE  # boxes are cut off here, so that their gaps fit 32 bits


class Box:
    left: int
    top: int
    right: int
    bottom: int


class Field:
    stride: int  # entries for each frame
    first: Annotated[Table[int], GROUPS]  # within a frame
    plain: int  # every entry is a harmful box, just as it collides
    counts: Annotated[Table[Annotated[Table[int], FRAMES]], GROUPS]
    in_reach: Annotated[Table[Box], FRAMES]  # of the hull
    in_play: Annotated[Table[Box], FRAMES]  # of the hull or a bolt, whatever the camera does
    boxes: Annotated[Table[Box], FRAMES * MAX_BODIES]
    owners: Annotated[Table[int], FRAMES * MAX_BODIES]  # indexes of bodies


@step
def is_missile(body: Body) -> bool:
    """Validation flies it anew for each maneuver."""
    return body.motion == Motion.HOMING or fragment_count(body) > 0


@routine
def lay_out(field: Field, forecast: Forecast, observation: Observation) -> None:
    bodies, setup = observation.bodies, observation.status[0].setup
    _set_windows(field, forecast, observation.status[0])
    field.stride = field.first[1] = 0
    field.plain = not (setup.swept or setup.is_round)
    for index in range(len(bodies)):
        if _is_independent(bodies[index], forecast.tracks[index]):
            field.stride += 1
            field.first[1] += not forecast.tracks[index].rides
            field.plain &= bodies[index].damage > 0 and not bodies[index].is_round
    for index in range(len(bodies)):
        if _is_independent(bodies[index], forecast.tracks[index]):
            _enter(field, setup, bodies[index], forecast.tracks[index], index)


@step
def entries(field: Field, frame: int, group: int) -> tuple[int, int]:
    """Unsigned, so that a loop over them vectorises."""
    first = frame * field.stride + field.first[group]
    return np.uint64(first), np.uint64(first + field.counts[group][frame])  # type: ignore[return-value]


@step
def gap_to(box: Box, left: int, top: int, right: int, bottom: int) -> int:
    across = max(np.int32(box.left - right), np.int32(left - box.right))
    down = max(np.int32(box.top - bottom), np.int32(top - box.bottom))
    return max(across, down)  # type: ignore[return-value]


@step
def least_gap(field: Field, frame: int, group: int, probe: tuple[int, int, int, int]) -> int:
    left, top, right, bottom = probe
    first, end = entries(field, frame, group)
    least: int = np.int32(NO_GAP)  # type: ignore[assignment]
    for entry in range(first, end):
        least = min(least, gap_to(field.boxes[entry], left, top, right, bottom))
    return least


@step
def _is_independent(body: Body, track: Track) -> bool:
    return track.selected != 0 and (body.damage > 0 or body.health != 0) and not is_missile(body)


@step
def _set_windows(field: Field, forecast: Forecast, status: Status) -> None:
    setup, ship = status.setup, status.ship
    pad_x = setup.half_width + forecast.settings.comfort
    pad_y = max(setup.half_height, setup.bolt_half_height) + forecast.settings.comfort
    for frame in range(forecast.span + 1):
        field.counts[0][frame] = field.counts[1][frame] = 0
        scroll = forecast.shifts[frame]
        play, reach = field.in_play[frame], field.in_reach[frame]
        play.left, play.right = min(setup.min_x, 0) - pad_x, max(setup.max_x, setup.width) + pad_x
        play.top = min(setup.min_y, 0) - pad_y
        play.bottom = max(setup.max_y, setup.height) + pad_y + scroll + frame * setup.reverse_speed
        across = frame * (ship.speed_x + setup.drift_limit) + pad_x
        down = frame * (ship.speed_y + setup.reverse_speed) + pad_y
        reach.left, reach.right = max(play.left, ship.x - across), min(play.right, ship.x + across)
        reach.top = max(play.top, min(ship.y, setup.max_y) - down)
        reach.bottom = min(play.bottom, ship.y + down + scroll)


@step
def _enter(field: Field, setup: Setup, body: Body, track: Track, index: int) -> None:
    windows = field.in_play if body.health != 0 or track.rides else field.in_reach
    counts, entry, stride = field.counts[track.rides], field.first[track.rides], field.stride
    left, top = clamp(body.left, -_FAR, _FAR), clamp(body.top, -_FAR, _FAR)
    right, bottom = clamp(body.right, -_FAR, _FAR), clamp(body.bottom, -_FAR, _FAR)
    swept = setup.swept
    for frame in range(1, track.length):
        min_x = max_x = track.x[frame]
        min_y = max_y = track.y[frame]
        if swept:
            min_x, max_x = min(min_x, track.x[frame - 1]), max(max_x, track.x[frame - 1])
            min_y, max_y = min(min_y, track.y[frame - 1]), max(max_y, track.y[frame - 1])
        window = windows[frame]
        if (
            max_x + right >= window.left
            and min_x + left <= window.right
            and max_y + bottom >= window.top
            and min_y + top <= window.bottom
        ):
            at = np.uint64(frame * stride + entry + counts[frame])
            counts[frame] += 1
            box = field.boxes[at]  # type: ignore[index]
            box.left, box.top = min_x + left, min_y + top
            box.right, box.bottom = max_x + right, max_y + bottom
            field.owners[at] = index  # type: ignore[index]
