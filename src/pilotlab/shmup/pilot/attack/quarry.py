"""Which prey or supply to go for, and where to be for it in each coming frame."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.attack.marks import NO_MARK, PAST_DOOMED, Mark, is_doomed, trace
from pilotlab.shmup.pilot.attack.shots import Hunt, barrel_ray, is_walled_off
from pilotlab.shmup.pilot.decision import Mission
from pilotlab.shmup.pilot.missions import DRIFT_PULL, HEIGHT_PULL, NO_TARGET, in_sight
from pilotlab.shmup.pilot.navigation import DEAD_END, loss_at
from pilotlab.shmup.pilot.passage import MARGIN, lateness_at
from pilotlab.shmup.pilot.validation import Trial
from pilotlab.shmup.rules.fixed import ONE, clamp
from pilotlab.shmup.rules.handling import lag_frames
from pilotlab.shmup.rules.observation import Body, Kind, Observation, Status

NEARNESSES = 3  # from the usual height, from half as far, and from close by

_STAND_OFF = 28 * ONE
_HUNT_PULL, _STORE_PULL = 4, 16
_HASTE = 16  # frames, added to each prey's time, so that a near one is not everything
_WAY_STEPS = 6
_CROWD = 3  # marks

Stand = tuple[int, int, int]  # the ship's x and y, and a shot's frames of flight; below 0 for none


@routine
def choose_prey(
    trial: Trial, observation: Observation, kept_id: int, shunned_id: int, nearest: int
) -> tuple[int, int, int, int]:
    """The mark that gives most for the time, with the barrel, the nearness and the hit's frame."""
    hunt, best, choice = trial.hunt, 0, (NO_MARK, 0, 0, 0)
    for number in range(hunt.marks.count):
        mark = hunt.marks.all[number]
        body = observation.bodies[mark.index]
        if mark.prize <= 0 or (is_doomed(mark) and not hunt.gun.steered):
            continue
        weight = mark.prize * (1 if body.id == shunned_id else 96 if body.id == kept_id else 64)
        for barrel in range(hunt.gun.barrels):
            for turn in range(NEARNESSES if observation.status[0].ship.speed_y else 1):
                if weight // _HASTE <= best:
                    break
                nearness = (nearest + turn) % NEARNESSES
                frame = _first_hit(trial, observation, number, barrel, nearness)
                if frame >= 0:
                    score = weight // (frame + _HASTE)
                    if score > best:
                        best, choice = score, (number, barrel, nearness, frame)
                    break
    return choice


@routine
def aim_at(
    trial: Trial, status: Status, number: int, barrel: int, nearness: int, hit: int, aside: int
) -> None:
    """Be there for the first shot, and from then on lead the prey."""
    goal, setup, mark = trial.goal, status.setup, trial.hunt.marks.all[number]
    x, y, flight = _stand(trial, status, mark, barrel, nearness, hit)
    fired = hit - flight
    goal.target, goal.pull_x, goal.pull_y = mark.index, _HUNT_PULL, HEIGHT_PULL
    if trial.hunt.marks.count > _CROWD and trial.hunt.gun.at_once == 0:
        goal.pull_x = goal.pull_y = DRIFT_PULL  # the prizes lead better than any one prey does
    if trial.hunt.gun.vy[barrel] > 0:
        aside += _way_round(status, mark, x)
    for frame in range(trial.scene.forecast.span + 1):
        if frame > fired and not trial.hunt.gun.steered:
            later = _stand(trial, status, mark, barrel, nearness, min(frame + flight, mark.end - 1))
            x, y = (later[0], later[1]) if later[2] >= 0 else (x, y)
        goal.x[frame] = clamp(x + aside, setup.min_x, setup.max_x)
        goal.y[frame] = y
    goal.home_y = y  # or a kill would cost the whole way home


@routine
def fetch_store(trial: Trial, observation: Observation) -> int:
    """Set the goal for the needed store that can be had soonest. Returns when; -1 for none."""
    status, goal, forecast = observation.status[0], trial.goal, trial.scene.forecast
    setup, ship, soonest, target = status.setup, status.ship, 2**31, NO_TARGET
    for number in range(trial.stores.count):
        index = trial.stores.indexes[number]
        frames = _frames_to_store(trial, observation, observation.bodies[index], index)
        if 0 <= frames < soonest:
            soonest, target = frames, index
    if target == NO_TARGET:
        return -1
    goal.mission, goal.target = Mission.REFILL, target
    goal.pull_x, goal.pull_y, goal.room = _STORE_PULL, HEIGHT_PULL, 0
    track = forecast.tracks[target]
    for frame in range(forecast.span + 1):
        then = min(frame, track.length - 1)
        goal.x[frame] = clamp(track.x[then], setup.min_x, setup.max_x)
        goal.y[frame] = clamp(track.y[then], setup.height // 3, setup.max_y)
        goal.y[frame] = goal.y[frame] if ship.speed_y else ship.y
    return soonest


@routine
def has_way_to(trial: Trial, observation: Observation, x: int, y: int, frames: int) -> bool:
    """To that place on the screen, in so many frames, and on from there."""
    status, passage = observation.status[0], trial.passage
    setup, ship, camera = status.setup, status.ship, status.camera
    if passage.rows == 0:
        map_y = y + camera.y - frames * camera.speed
        is_open = loss_at(trial.chart, setup, x, map_y) < DEAD_END
        return is_open and in_sight(observation, ship.x, ship.y, x, y)
    for part in range(1, _WAY_STEPS + 1):
        then = frames * part // _WAY_STEPS
        at_x = ship.x + (x - ship.x) * part // _WAY_STEPS
        at_y = ship.y + (y - ship.y) * part // _WAY_STEPS
        late = lateness_at(passage, at_x, at_y, camera.y - then * camera.speed, then)
        if late > (MARGIN + 2 * ONE if part == _WAY_STEPS else 3 * MARGIN):
            return False
    return True


@step
def _way_round(status: Status, mark: Mark, x: int) -> int:
    """A gun that fires backward must first get past its prey. How far aside of `x` that leads."""
    setup, ship, prey_x = status.setup, status.ship, mark.x[0]
    lane = mark.half_width + setup.half_width + _STAND_OFF // 2
    if ship.y < mark.y[0] - mark.half_height - setup.half_height or abs(x - prey_x) >= lane:
        return 0
    goes_right = prey_x - lane < setup.min_x or (ship.x >= prey_x and prey_x + lane <= setup.max_x)
    return prey_x - x + (lane if goes_right else -lane)


@step
def _frames_to_store(trial: Trial, observation: Observation, body: Body, index: int) -> int:
    status, track = observation.status[0], trial.scene.forecast.tracks[index]
    setup, ship, last = status.setup, status.ship, max(track.length - 1, 1)
    fall = (track.y[min(last, track.length - 1)] - track.y[0]) // last
    across = max(abs(body.x - ship.x) - body.right - setup.half_width + 2 * ONE, 0)
    sideways = across // max(ship.speed_x, 1) + lag_frames(trial.traits.inertia) * (across > 0) // 2
    reach = body.bottom + setup.half_height
    y = clamp(body.y, setup.height // 3, setup.max_y) if ship.speed_y else ship.y
    lowest = (setup.max_y if ship.speed_y else ship.y) + reach
    slowest = fall
    if trial.traits.throttle.fast and track.rides:
        slowest -= (status.camera.speed - trial.traits.throttle.slow) // 2
    if body.y + sideways * slowest >= lowest or (fall <= 0 and abs(body.y - y) > reach):
        return -1
    wait = max(y - body.y, 0) // max(fall, 1) * (fall > 0)
    if trial.passage.rows or len(observation.terrain):
        side = clamp(ship.x - body.x, -body.right, body.right)
        is_open = has_way_to(trial, observation, body.x, y, wait)
        if not (is_open or has_way_to(trial, observation, body.x + side, y, wait)):
            return -1
    return max(max(y - body.y - reach, 0) // max(fall, 1), sideways)


@routine
def _first_hit(
    trial: Trial, observation: Observation, number: int, barrel: int, nearness: int
) -> int:
    """The first frame in which a shot can hit the mark; -1 for none."""
    status, hunt = observation.status[0], trial.hunt
    setup, ship, mark = status.setup, status.ship, hunt.marks.all[number]
    slack, lag = (mark.half_width - mark.inset) // 2, lag_frames(trial.traits.inertia) // 2
    ready = 0 if hunt.gun.steered else _frames_until_ready(hunt, ship.reload)
    tries = 0
    for frame in range(mark.end):
        x, y, flight = _stand(trial, status, mark, barrel, nearness, frame)
        fired = frame - flight
        if flight < 0 or fired < ready or not setup.min_x - slack <= x <= setup.max_x + slack:
            continue
        time = max((frame if hunt.gun.steered else fired) - lag, 0)
        is_near = abs(x - ship.x) <= slack + time * ship.speed_x
        is_near &= abs(y - ship.y) <= (fired + 4) * ship.speed_y
        stays = frame == mark.end - 1 and not mark.rides and ship.speed_x > 0
        if not (is_near or stays) or (tries and frame & 7 and not stays):
            continue
        tries += 1
        x = clamp(x, setup.min_x, setup.max_x)
        if _is_clear(trial, observation, number, barrel, (x, y, flight), fired):
            return frame
    return -1


@step
def _is_clear(
    trial: Trial, observation: Observation, number: int, barrel: int, stand: Stand, fired: int
) -> bool:
    """The ship can get there, and nothing but other prey is in the shot's way."""
    x, y, flight = stand
    hunt, camera = trial.hunt, observation.status[0].camera
    ray = barrel_ray(hunt.gun, barrel, x, y)
    first, _ = trace(hunt.marks, ray, fired, fired + flight, 0, PAST_DOOMED)
    if first != NO_MARK and first != number and hunt.marks.all[first].prize <= 0:
        return False
    on_map = ray[0], ray[1] - fired * camera.speed, ray[2], ray[3]
    if is_walled_off(hunt, observation.terrain, camera, on_map, flight - 1):
        return False
    return has_way_to(trial, observation, x, y, fired)


@step
def _frames_until_ready(hunt: Hunt, reload: int) -> int:
    observed, gun = hunt.observed, hunt.gun
    if gun.at_once and observed.count > (gun.at_once - 1) * gun.barrels:
        return max(reload, observed.shots[0].due)
    return reload


@step
def _stand(
    trial: Trial, status: Status, mark: Mark, barrel: int, nearness: int, frame: int
) -> Stand:
    """From where that barrel hits the mark's middle in that frame."""
    setup, ship, gun = status.setup, status.ship, trial.hunt.gun
    x, y, vx, vy = mark.x[frame], mark.y[frame], gun.vx[barrel], gun.vy[barrel]
    if y < 0 or y > setup.height or not 0 <= x <= setup.width:
        return 0, 0, -1
    if 2 * vy < -abs(vx) // 2:
        close = y + mark.half_height + setup.half_height + _STAND_OFF
        usual = trial.goal.home_y
        at_y = max(close, usual - (usual - close) * nearness // (NEARNESSES - 1))
        at_y = clamp(at_y, setup.min_y, setup.max_y) if ship.speed_y else ship.y
        flight = (at_y + gun.y[barrel] - y) // -vy
    else:
        flight = (mark.half_width + setup.half_width + _STAND_OFF) // max(abs(vx), abs(vy), 1)
        at_y = y - gun.y[barrel] - flight * vy
    within_reach = gun.reach == 0 or flight * gun.speed <= gun.reach
    if not within_reach or not setup.min_y <= at_y <= max(setup.max_y, ship.y):
        return 0, 0, -1
    return x - gun.x[barrel] - flight * vx, at_y, flight


@step
def is_boss(bodies: Table[Body], index: int) -> bool:
    return index != NO_TARGET and bodies[index].kind == Kind.CORE
