"""The hull against the independent bodies, and reuse `clearance`, which remembers the answers."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.pilot.decision import FRAMES
from pilotlab.shmup.pilot.prediction.field import GROUPS, HazardField, gap_bound, least_gap
from pilotlab.shmup.pilot.prediction.forecast import Forecast
from pilotlab.shmup.pilot.prediction.lanes import Probe
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.observation import MAX_BODIES, Body, Setup
from pilotlab.shmup.rules.traits import Detail
from pilotlab.shmup.rules.turned import turned_gap

NOBODY = -1

_WAY_BITS = 5


class Query:
    """Everything, but for the frame, that an answer depends on."""

    x: int  # the hull
    y: int
    correction: int  # how much further the map has moved than foreseen
    before_x: int  # the same a frame earlier, if collisions are swept; else as above
    before_y: int
    before_correction: int
    incoming: int  # only a smaller clearance is of interest


class Answer:
    decision: Wide
    query: Query
    clearance: int
    touched: int


class Clearances:
    decision: Wide  # a serial number, so that no answer outlives its observation
    answers: Annotated[Table[Annotated[Table[Answer], 1 << _WAY_BITS]], FRAMES]


class Scene:
    forecast: Forecast
    field: HazardField
    clearances: Clearances
    has_details: int
    details: Annotated[Table[Detail], MAX_BODIES]
    # What the maneuver in hand has harmed. The last two go by a body's index.
    casualty_count: int
    casualties: Annotated[Table[int], MAX_BODIES]
    wounds: Annotated[Table[int], MAX_BODIES]
    destroyed: Annotated[Table[int], MAX_BODIES]


@step
def remembered_clearance(
    scene: Scene, setup: Setup, bodies: Table[Body], frame: int, query: Query
) -> tuple[int, int]:
    """As `clearance`. It knows nothing of destroyed bodies, so combat must not use it."""
    cache = scene.clearances
    mixed = (query.x * 0x9E3779B1 + query.y * 0x85EBCA77) >> 32
    answer = cache.answers[frame][mixed & ((1 << _WAY_BITS) - 1)]
    if answer.decision == cache.decision and _same(answer.query, query):
        scene.forecast.work.independent_clearance_hits += 1
    else:
        answer.decision = cache.decision
        copy_into(answer.query, query)
        answer.clearance, answer.touched = clearance(scene, setup, bodies, frame, query)
    return answer.clearance, answer.touched


@step
def clearance(
    scene: Scene, setup: Setup, bodies: Table[Body], frame: int, query: Query
) -> tuple[int, int]:
    """The least of the incoming clearance and the gaps, and the index of a body that is touched."""
    field = scene.field
    least, touched = query.incoming, NOBODY
    for group in range(GROUPS):
        if field.counts[group] == 0:
            continue
        scene.forecast.work.group_queries += 1
        gap = least_gap(field, frame, group, field.counts[group], hull_box(setup, query, group))
        if gap >= least:
            continue
        if gap >= 0 and field.plain:
            least = gap
        else:
            gap, nearest = _nearest(scene, setup, bodies, frame, query, group, least)
            if gap < least:
                least, touched = gap, nearest if gap < 0 else NOBODY
    return least, touched


@routine
def _nearest(
    scene: Scene,
    setup: Setup,
    bodies: Table[Body],
    frame: int,
    query: Query,
    group: int,
    least: int,
) -> tuple[int, int]:
    field, nearest = scene.field, NOBODY
    probe = hull_box(setup, query, group)
    y, before_y = (
        query.y - query.correction * group,
        query.before_y - query.before_correction * group,
    )
    for member in range(field.counts[group]):
        if gap_bound(field, frame, group, member, probe) >= least:
            continue
        index = field.members[group][member]
        body, track = bodies[index], scene.forecast.tracks[index]
        if body.damage > 0 and frame < track.length and not scene.destroyed[index]:
            dx, dy = query.x - track.x[frame], y - track.y[frame]
            old_dx, old_dy = query.before_x - track.x[frame - 1], before_y - track.y[frame - 1]
            if scene.has_details and frame + 1 < scene.details[index].wait:
                continue
            if scene.has_details and scene.details[index].is_turned:
                gap = turned_gap(setup, scene.details[index], frame, dx, dy, old_dx, old_dy)
            else:
                gap = hull_gap(setup, body, dx, dy, old_dx, old_dy)
            if gap < least:
                least, nearest = gap, index
    return least, nearest


@step
def hull_box(setup: Setup, query: Query, rides: int) -> Probe:
    y, before_y = (
        query.y - query.correction * rides,
        query.before_y - query.before_correction * rides,
    )
    return (
        min(query.x, query.before_x) - setup.half_width,
        min(y, before_y) - setup.half_height,
        max(query.x, query.before_x) + setup.half_width,
        max(y, before_y) + setup.half_height,
    )


@step
def _same(a: Query, b: Query) -> bool:
    return (
        (a.x ^ b.x)
        | (a.y ^ b.y)
        | (a.correction ^ b.correction)
        | (a.before_x ^ b.before_x)
        | (a.before_y ^ b.before_y)
        | (a.before_correction ^ b.before_correction)
        | (a.incoming ^ b.incoming)
    ) == 0
