"""One frame of a ship that has inertia or a throttle."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import ONE, clamp, times
from pilotlab.shmup.rules.observation import Row, ScrollCamera, Setup, Ship
from pilotlab.shmup.rules.ship import directions, fly, move, top_speeds
from pilotlab.shmup.rules.traits import KEEPS_SPEED, Inertia, Throttle, Traits, Turn


class Momentum:
    vx: int
    vy: int


@routine
def fly_with(
    traits: Traits,
    momentum: Momentum,
    setup: Setup,
    ship: Ship,
    camera: ScrollCamera,
    terrain: Table[Row],
    held: int,
) -> int:
    """As `fly`."""
    across, down = directions(held)
    if traits.throttle.fast:
        camera.speed = next_scroll(traits.throttle, camera.speed, -down)
    if traits.inertia.ramp == 0:
        return fly(setup, ship, camera, terrain, held)
    top_x, top_y = top_speeds(setup, ship, held)
    vx = next_speed(traits.inertia, momentum.vx, across, top_x)
    vy = next_speed(traits.inertia, momentum.vy, down, top_y)
    x, y = ship.x + vx, ship.y + vy
    scroll = move(setup, ship, camera, terrain, vx, vy, False)
    momentum.vx, momentum.vy = vx * (ship.x == x), vy * (ship.y == y)
    return scroll


@step
def next_speed(inertia: Inertia, speed: int, push: int, top: int) -> int:
    """Along one axis, with a push of -1, 0 or 1."""
    if push == 0:
        return _coasted(inertia, speed, top) if speed >= 0 else -_coasted(inertia, -speed, top)
    along = speed * push
    if along < 0 and inertia.turn != Turn.PUSH:
        if inertia.turn == Turn.BRAKE:
            along = -_coasted(inertia, -along, top)
        else:
            along = -along if inertia.turn == Turn.KEEP else 0
    least = times(inertia.start, top) if along >= 0 else along
    along += times(inertia.ramp, top - along if inertia.exponential else top)
    return push * min(max(along, least), top)


@step
def next_scroll(throttle: Throttle, speed: int, push: int) -> int:
    if push:
        wanted = throttle.fast if push > 0 else throttle.slow
        return speed + clamp(wanted - speed, -throttle.gain, throttle.gain)
    if throttle.cruise == KEEPS_SPEED:
        return speed
    return speed + clamp(throttle.cruise - speed, -throttle.settle, throttle.settle)


@step
def stopping_distance(inertia: Inertia, speed: int, top: int) -> int:
    """With the speed's sign: by coasting, or by pushing back where that is shorter."""
    if inertia.ramp == 0 or inertia.coast >= ONE or inertia.turn == Turn.STOP or top <= 0:
        return 0
    loss = max(inertia.coast, inertia.ramp)
    if inertia.exponential:
        return speed * (ONE - loss) // (inertia.coast + inertia.ramp)
    return speed * abs(speed) // max(2 * times(loss, top), 1)


@step
def lag_frames(inertia: Inertia) -> int:
    """About how much longer a sidestep takes than it would without inertia."""
    if inertia.ramp == 0:
        return 0
    stopping = 0 if inertia.turn == Turn.STOP else ONE // max(inertia.coast, inertia.ramp) // 2
    return (ONE - inertia.start) // inertia.ramp * 3 // 4 + stopping


@step
def _coasted(inertia: Inertia, speed: int, top: int) -> int:
    if inertia.coast >= ONE:
        return 0
    return max(speed - times(inertia.coast, speed if inertia.exponential else top), 0)
