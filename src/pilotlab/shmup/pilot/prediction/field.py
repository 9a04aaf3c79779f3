"""Independent bodies, frame by frame: those whose course does not depend on the ship's.

They form two groups. A maneuver that holds the camera back moves the riders of the map, and
leaves the rest where they were foreseen.
"""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.pilot.prediction.lanes import (
    FAR,
    LANES,
    NO_GAP,
    Probe,
    gap_to,
    padded,
    unsigned,
)
from pilotlab.shmup.pilot.prediction.track import Track
from pilotlab.shmup.rules.bodies import fragment_count
from pilotlab.shmup.rules.fixed import wrap
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Motion, Observation, Status

GROUPS = 2  # indexed by whether a body rides the map

_SPARE = MAX_BODIES + GROUPS * LANES
_SLOTS = _SPARE + LANES


class HazardField:
    slots: int  # for each frame
    plain: int  # every body is a harmful box, just as it collides
    swept: int
    first: Annotated[Table[int], GROUPS]
    counts: Annotated[Table[int], GROUPS]
    targets: Annotated[Table[int], GROUPS]  # so many members, the first ones, stop bolts
    members: Annotated[Table[Annotated[Table[int], MAX_BODIES]], GROUPS]  # indexes of bodies
    slot_of: Annotated[Table[int], MAX_BODIES]  # by a body's index; _SPARE if it has none
    width: Annotated[Table[int], _SLOTS]
    height: Annotated[Table[int], _SLOTS]
    left: Annotated[Table[int], FRAMES * _SLOTS]  # FAR where there is no body
    top: Annotated[Table[int], FRAMES * _SLOTS]


@step
def is_missile(body: Body, track: Track) -> bool:
    """Validation flies it anew for each maneuver."""
    return body.motion == Motion.HOMING or fragment_count(body) > 0 or track.pursues != 0


@routine
def lay_out(field: HazardField, forecast: Forecast, observation: Observation) -> None:
    bodies, status = observation.bodies, observation.status[0]
    field.swept = status.setup.swept
    field.plain = not (status.setup.swept or status.setup.is_round)
    field.counts[0] = field.counts[1] = 0
    for number in range(len(bodies)):
        field.slot_of[number] = _SPARE
        if bodies[number].health != 0:
            _enlist(field, number, bodies[number], forecast.tracks[number])
    field.targets[0], field.targets[1] = field.counts[0], field.counts[1]
    for number in range(len(bodies)):
        body, track = bodies[number], forecast.tracks[number]
        if body.health != 0 or body.damage <= 0 or not track.selected:
            continue
        if track.rides or _comes_in_reach(forecast, status, body, track):
            _enlist(field, number, body, track)
    field.first[1] = padded(field.counts[0])
    field.slots = field.first[1] + padded(field.counts[1])
    for at in range(field.slots * (forecast.span + 1)):
        field.left[at] = FAR
    for group in range(GROUPS):
        for member in range(padded(field.counts[group])):
            slot = field.first[group] + member
            field.width[slot] = field.height[slot] = 0
            if member < field.counts[group]:
                number = field.members[group][member]
                field.slot_of[number] = slot
                _enter(field, slot, bodies[number], forecast.tracks[number])


@step
def hide(field: HazardField, index: int) -> None:
    """Make a body far from everything, until it is shown again."""
    field.width[field.slot_of[index]] = -FAR // 2


@step
def show(field: HazardField, index: int, body: Body) -> None:
    field.width[field.slot_of[index]] = body.right - body.left


@step
def least_gap(field: HazardField, frame: int, group: int, count: int, probe: Probe) -> int:
    """None of the first `count` members has less. For all of a plain field, it is exact."""
    least = wrap(NO_GAP)
    if field.swept:
        for member in range(padded(count)):
            least = min(least, _swept_gap(field, frame, group, member, probe))
    else:
        for member in range(padded(count)):
            least = min(least, member_gap(field, frame, group, member, probe))
    return least


@step
def gap_bound(field: HazardField, frame: int, group: int, member: int, probe: Probe) -> int:
    if field.swept:
        return _swept_gap(field, frame, group, member, probe)
    return member_gap(field, frame, group, member, probe)


@step
def member_gap(field: HazardField, frame: int, group: int, member: int, probe: Probe) -> int:
    slot = unsigned(field.first[group] + member)
    at = unsigned(frame * field.slots + field.first[group] + member)
    return gap_to(field.left[at], field.top[at], field.width[slot], field.height[slot], probe)


@step
def _swept_gap(field: HazardField, frame: int, group: int, member: int, probe: Probe) -> int:
    """To the box around where the member is and where it was a frame before."""
    slot = unsigned(field.first[group] + member)
    now = unsigned(frame * field.slots + field.first[group] + member)
    before = unsigned((frame - 1) * field.slots + field.first[group] + member)
    left, top = min(field.left[now], field.left[before]), min(field.top[now], field.top[before])
    width = field.width[slot] + max(field.left[now], field.left[before]) - left
    height = field.height[slot] + max(field.top[now], field.top[before]) - top
    return gap_to(left, top, width, height, probe)


@step
def _enlist(field: HazardField, index: int, body: Body, track: Track) -> None:
    if track.selected and not is_missile(body, track):
        field.members[track.rides][field.counts[track.rides]] = index
        field.counts[track.rides] += 1
        field.plain &= body.damage > 0 and not body.is_round


@step
def _comes_in_reach(forecast: Forecast, status: Status, body: Body, track: Track) -> bool:
    """Whether any maneuver could bring the hull near it. Most shots fly away."""
    setup, ship = status.setup, status.ship
    speed_x = ship.speed_x + setup.drift_limit
    speed_y = ship.speed_y + max(setup.reverse_speed, status.camera.speed)
    pad = forecast.settings.comfort + max(ship.y - setup.max_y, 0)
    if setup.swept:
        pad += max(abs(body.vx), abs(body.vy))
    pad_x, pad_y = setup.half_width + pad, setup.half_height + pad
    left, top = wrap(ship.x - pad_x), wrap(ship.y - pad_y)
    right, bottom = wrap(ship.x + pad_x), wrap(ship.y + pad_y)
    width, height = body.right - body.left, body.bottom - body.top
    least = wrap(NO_GAP)
    for frame in range(track.length):
        left, right = wrap(left - speed_x), wrap(right + speed_x)
        top, bottom = wrap(top - speed_y), wrap(bottom + speed_y)
        x, y = wrap(track.x[frame] + body.left), wrap(track.y[frame] + body.top)
        least = min(least, gap_to(x, y, width, height, (left, top, right, bottom)))
    return least < 0


@step
def _enter(field: HazardField, slot: int, body: Body, track: Track) -> None:
    left, top, slots = body.left, body.top, field.slots
    field.width[slot], field.height[slot] = body.right - left, body.bottom - top
    lefts, tops, xs, ys = field.left, field.top, track.x, track.y
    at = slot
    for frame in range(track.length):
        lefts[unsigned(at)], tops[unsigned(at)] = xs[frame] + left, ys[frame] + top
        at += slots
