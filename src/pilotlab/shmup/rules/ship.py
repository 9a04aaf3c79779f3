"""One frame of the ship and the camera."""

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.rules.fixed import clamp, times
from pilotlab.shmup.rules.observation import (
    DOWN,
    FIRE,
    FOCUS,
    LEFT,
    RIGHT,
    UP,
    Row,
    ScrollCamera,
    Setup,
    Ship,
)
from pilotlab.shmup.rules.terrain import against_wall, is_blocked

_NEW_GROUND_PER_RESERVE = 4  # so that reversing cannot hold the scroll up for ever


@step
def fly(setup: Setup, ship: Ship, camera: ScrollCamera, terrain: Table[Row], held: int) -> int:
    """Move the camera and the ship. Returns the scroll: how far the map moved down the screen."""
    across, down = directions(held)
    speed_x, speed_y = top_speeds(setup, ship, held)
    ship.drift += clamp(
        across * setup.drift_limit - ship.drift, -setup.drift_gain, setup.drift_gain
    )
    dx, dy = across * speed_x + ship.drift, down * speed_y
    return move(setup, ship, camera, terrain, dx, dy, down > 0)


@step
def directions(held: int) -> tuple[int, int]:
    """Across and down, each -1, 0 or 1."""
    return (held & RIGHT != 0) - (held & LEFT != 0), (held & DOWN != 0) - (held & UP != 0)


@step
def top_speeds(setup: Setup, ship: Ship, held: int) -> tuple[int, int]:
    across, down = directions(held)
    speed_x, speed_y = ship.speed_x, ship.speed_y
    if held & FOCUS and setup.focus:
        speed_x, speed_y = times(speed_x, setup.focus), times(speed_y, setup.focus)
    if across and down:
        speed_x, speed_y = times(speed_x, setup.slant), times(speed_y, setup.slant)
    return speed_x, speed_y


@step
def move(
    setup: Setup,
    ship: Ship,
    camera: ScrollCamera,
    terrain: Table[Row],
    dx: int,
    dy: int,
    pulling_back: bool,
) -> int:
    """As far as its range and the walls let the ship. Returns the scroll."""
    map_y = ship.y + camera.y
    scroll = _scroll(setup, camera, pulling_back and ship.y >= setup.max_y)
    x = clamp(ship.x + dx, setup.min_x, setup.max_x)
    if x != ship.x and is_blocked(setup, terrain, x, map_y, setup.half_height):
        x = against_wall(setup, ship.x, x, setup.half_width)
        ship.drift = 0
    y = clamp(ship.y + dy, setup.min_y, setup.max_y) + camera.y
    if is_blocked(setup, terrain, x, y, setup.half_height):
        y = against_wall(setup, map_y, y, setup.half_height)
    ship.x, ship.y = x, y - camera.y
    return scroll


@step
def is_crushed(setup: Setup, ship: Ship) -> bool:
    """A wall has carried the ship's centre off the bottom of the screen."""
    return ship.y > max(setup.height, setup.max_y)


@step
def pull_trigger(setup: Setup, ship: Ship, held: int) -> bool:
    """Whether a bolt leaves the ship in this frame."""
    ship.reload = max(ship.reload - 1, 0)
    if held & FIRE == 0 or ship.reload > 0 or setup.bolt_speed == 0:
        return False
    ship.reload = setup.reload_frames
    return True


@step
def forward_scroll(camera: ScrollCamera, y: int) -> int:
    return clamp(y - camera.stop, 0, camera.speed)


@step
def _scroll(setup: Setup, camera: ScrollCamera, pulling_back: bool) -> int:
    scroll = forward_scroll(camera, camera.y)
    if pulling_back and camera.reserve >= setup.reverse_speed > 0:
        scroll = -setup.reverse_speed
        camera.reserve += scroll
    camera.y -= scroll
    if camera.y < camera.furthest:
        earned = (camera.furthest - camera.y) // _NEW_GROUND_PER_RESERVE
        camera.reserve = min(camera.reserve + earned, setup.reverse_limit)
        camera.furthest = camera.y
    return scroll
