"""The tracks of all bodies for one observation, and reuse `formations`.

Without that reuse, each follower finds its own chain's head and predicts it for itself.
"""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES, Settings, Work
from pilotlab.shmup.pilot.prediction.history import History, free_track, pursues, remember
from pilotlab.shmup.pilot.prediction.scripts import Interpreter, script_track
from pilotlab.shmup.pilot.prediction.selection import (
    could_approach,
    is_in_view,
    measure,
    sample_approaches,
    widen,
)
from pilotlab.shmup.pilot.prediction.tapes import close_tapes, open_tapes
from pilotlab.shmup.pilot.prediction.track import Role, Track, carry_with_map
from pilotlab.shmup.rules.bodies import find, is_part, is_pickup, joint_offset
from pilotlab.shmup.rules.fixed import clamp
from pilotlab.shmup.rules.observation import (
    MAX_BODIES,
    MAX_INPUT_DELAY,
    Body,
    Gun,
    Kind,
    Motion,
    Observation,
)
from pilotlab.shmup.rules.ship import forward_scroll

PURSUIT_FRAMES = 16  # a homer that is only outrun up to the horizon has not been escaped


class Forecast:
    settings: Settings
    work: Work
    delay: int  # frames of pending input
    extra_frames: int  # that an outside ship needs, beyond the settings' horizon
    horizon: int  # of a maneuver
    span: int  # the last frame foreseen
    shifts: Annotated[Table[int], FRAMES]
    head: Track  # of the chain in hand, without formations
    tracks: Annotated[Table[Track], MAX_BODIES]
    interpreter: Interpreter
    history: History


@routine
def foresee(forecast: Forecast, observation: Observation) -> None:
    settings, interpreter = forecast.settings, forecast.interpreter
    interpreter.use_tapes, interpreter.increments.enabled = settings.tapes, settings.increments
    interpreter.increments.hits = 0
    if settings.history:
        remember(forecast.history, observation.status[0], observation.bodies)
    _link(forecast, observation.bodies)
    _set_span(forecast, observation)
    if settings.tapes:
        open_tapes(interpreter.tapes, observation)
    for index in range(len(observation.bodies)):
        _foresee_body(forecast, observation, index)
    if settings.tapes:
        close_tapes(interpreter.tapes, observation)
    forecast.work.increment_hits = interpreter.increments.hits


@step
def _link(forecast: Forecast, bodies: Table[Body]) -> None:
    """A body whose link is missing goes on in a straight line."""
    for index in range(len(bodies)):
        body, track = bodies[index], forecast.tracks[index]
        track.role, track.parent, track.rides = Role.UNKNOWN, -1, body.rides != 0
        track.has_followers = track.has_parts = track.selected = track.depth = 0
        track.root, track.pursues = index, body.damage > 0 and pursues(forecast.history, index)
        if body.motion == Motion.FOLLOW or is_part(body):
            track.parent = find(bodies, index, body.link)
        if track.parent >= 0:
            parent = forecast.tracks[track.parent]
            track.rides = parent.rides
            parent.has_followers |= body.motion == Motion.FOLLOW
            parent.has_parts |= body.motion != Motion.FOLLOW


@step
def _set_span(forecast: Forecast, observation: Observation) -> None:
    status = observation.status[0]
    pursued = False
    for index in range(len(observation.bodies)):
        body = observation.bodies[index]
        pursued |= body.motion == Motion.HOMING or body.weapon.gun == Gun.HOMER
        pursued |= forecast.tracks[index].pursues != 0
    forecast.delay = clamp(status.setup.input_delay, 0, MAX_INPUT_DELAY)
    forecast.horizon = (
        forecast.settings.horizon + forecast.extra_frames + max(forecast.delay - 1, 0)
    )
    forecast.span = forecast.horizon + PURSUIT_FRAMES * pursued
    for frame in range(forecast.span):
        shift = forecast.shifts[frame]
        forecast.shifts[frame + 1] = shift + forward_scroll(status.camera, status.camera.y - shift)


@step
def _foresee_body(forecast: Forecast, observation: Observation, index: int) -> None:
    setup, body = observation.status[0].setup, observation.bodies[index]
    settings, track = forecast.settings, forecast.tracks[index]
    matters = _matters(body)
    bounded = settings.bounds != 0 and matters and not is_in_view(setup, body)

    if not _follows(body, track):
        shared = track.has_followers and (settings.formations or body.motion != Motion.SCRIPT)
        if not (matters or track.has_parts or shared):
            return
        _own_track(forecast, observation, index, forecast.span, track)
        if track.has_followers and settings.formations:
            track.role = Role.ROOT
            forecast.work.formation_roots += 1
        if bounded or (track.role == Role.ROOT and settings.bounds):
            measure(track)
        scroll = 0
    elif settings.formations:
        ahead = forecast.tracks[track.parent]
        track.root, track.depth = ahead.root, ahead.depth + 1
        widen(track.extent, ahead.extent, body)
        scroll = forecast.shifts[forecast.span] * track.rides
        wanted = matters and (not bounded or could_approach(setup, body, track.extent, scroll))
        if wanted or track.has_parts:
            _member_track(forecast, observation.bodies, index)
            track.role = Role.MEMBER
            forecast.work.formation_tracks += 1
    elif matters or track.has_parts:
        _follow_alone(forecast, observation, index)
        if bounded:
            measure(track)
        scroll = 0
    else:
        return

    if bounded and not could_approach(setup, body, track.extent, scroll):
        forecast.work.formation_bound_rejections += 1
    elif matters:
        track.selected = is_in_view(setup, body) or sample_approaches(setup, body, track)


@step
def _matters(body: Body) -> bool:
    if body.kind == Kind.BOLT:
        return False
    touches = body.damage > 0 or body.health != 0 or is_pickup(body) or body.kind == Kind.SHOP
    return touches or body.kind == Kind.SUPPLY or body.weapon.gun != Gun.NONE


@step
def _follows(body: Body, track: Track) -> bool:
    return body.motion == Motion.FOLLOW and track.parent >= 0


@routine
def _own_track(
    forecast: Forecast, observation: Observation, index: int, horizon: int, track: Track
) -> None:
    """Of a body that is no follower. A homer's is only the straight line that its parts go by."""
    body, links = observation.bodies[index], forecast.tracks[index]
    track.role, track.rides = Role.OTHER, links.rides
    if body.motion == Motion.SCRIPT:
        words = observation.scripts
        script_track(forecast.interpreter, words, body, index, horizon, track, forecast.work)
        carry_with_map(track, forecast.shifts)
        track.role = Role.SCRIPT
    elif links.parent >= 0:
        _part_track(body, forecast.tracks[links.parent], track)
    else:
        free_track(forecast.history, body, index, horizon, track)
        carry_with_map(track, forecast.shifts)
    if body.life > 0:
        track.length = min(track.length, body.life)


@step
def _part_track(body: Body, parent: Track, track: Track) -> None:
    track.length = parent.length
    if body.motion == Motion.JOINTED:
        for frame in range(track.length):
            dx, dy = joint_offset(body.joint, frame)
            track.x[frame], track.y[frame] = parent.x[frame] + dx, parent.y[frame] + dy
    else:
        dx, dy = body.offset_x, body.offset_y
        for frame in range(track.length):
            track.x[frame], track.y[frame] = parent.x[frame] + dx, parent.y[frame] + dy
    track.x[0], track.y[0] = body.x, body.y


@step
def _follow_alone(forecast: Forecast, observation: Observation, index: int) -> None:
    bodies, head, depth = observation.bodies, index, 0
    while _follows(bodies[head], forecast.tracks[head]):
        head, depth = forecast.tracks[head].parent, depth + 1
    if bodies[head].motion != Motion.SCRIPT:
        _trail(forecast, bodies, index, forecast.tracks[head], depth)
    else:
        _own_track(forecast, observation, head, max(forecast.span - depth, 1), forecast.head)
        _trail(forecast, bodies, index, forecast.head, depth)
    forecast.tracks[index].role = Role.OTHER


@step
def _member_track(forecast: Forecast, bodies: Table[Body], index: int) -> None:
    """Where the member ahead has its whole track, that is this one's, a frame later."""
    track = forecast.tracks[index]
    ahead = forecast.tracks[track.parent]
    if ahead.role == Role.MEMBER and bodies[track.parent].life <= 0:
        _trail(forecast, bodies, index, ahead, 1)
    else:
        _trail(forecast, bodies, index, forecast.tracks[track.root], track.depth)


@routine
def _trail(forecast: Forecast, bodies: Table[Body], index: int, head: Track, depth: int) -> None:
    """The links ahead give the first frames of a follower's track, and the head's the rest."""
    track, shifts = forecast.tracks[index], forecast.shifts
    lag = min(depth, forecast.span + 1) & (2 * FRAMES - 1)  # which shows that it is not negative
    rest = min(head.length, forecast.span + 1 - lag)
    link = index
    for frame in range(lag):
        track.x[frame], track.y[frame] = bodies[link].x, bodies[link].y + shifts[frame] * head.rides
        link = forecast.tracks[link].parent
    for frame in range(rest):
        track.x[lag + frame], track.y[lag + frame] = head.x[frame], head.y[frame]
    if track.rides:
        for frame in range(rest):
            track.y[lag + frame] += shifts[lag + frame] - shifts[frame]
    track.length = lag + rest
    if bodies[index].life > 0:
        track.length = min(track.length, bodies[index].life)
