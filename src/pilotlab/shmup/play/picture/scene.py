"""A frame as sprites and boxes, in pixels of the field. This loads no compiled code."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pilotlab.shmup.play.messages import GameEvent
from pilotlab.shmup.play.picture.art import BURST_FRAMES, NUMBERS, ROCKS, SIDES
from pilotlab.shmup.rules.observation import ARMOURED, MAX_COLUMNS, Gun, Kind

Rows = NDArray[np.float64]
Aged = tuple[int, GameEvent]  # frames since it first showed

ONE = 1 << 16  # as in `rules.fixed`, which would load Numba
SHIP_ID, SHIP_KIND = 0, -1
TURNED = 2  # a form, beside 0 for a box and 1 for a circle

MAX_ROWS_SHOWN = 256
_STARS = np.random.default_rng(0).random((96, 3))  # across, down, nearness
_HAZE = np.array([[0.25, 0.2, 0.42], [0.8, 0.7, 0.5]])  # across, down, size
_KIND_SPRITES = np.array(
    [NUMBERS.get(kind.name.lower(), NUMBERS["brick"]) for kind in Kind]  # a leader is never drawn
)
_SPEED_BANDS_PX = (1.5, 3)
_EFFECTS = {
    "kill": ("burst", 12),
    "tiles_broken": ("burst", 8),
    "hit": ("burst", 10),
    "shot_down": ("burst", 30),
    "crushed": ("burst", 30),
    "pickup": ("sparkle", 10),
    "purchase": ("sparkle", 16),
}


def field_size(observation: Any) -> tuple[float, float]:
    setup = observation.status["setup"]
    return max(setup["width"].item() / ONE, 1), max(setup["height"].item() / ONE, 1)


def sprites(observation: Any, level: int = 0, events: Sequence[Aged] = ()) -> Rows:
    """Rows of sprite number, x, y, half width, half height and clockwise angle, back to front."""
    rows, _, top = rows_in_view(observation)
    ground = terrain(observation, level, rows, top)
    return np.vstack(
        [haze(field_size(observation)), stars(observation), ground, actors(observation, events)]
    )


def haze(field: tuple[float, float]) -> Rows:
    across, down, size = _HAZE.T
    return _placed("haze", across * field[0], down * field[1], size * max(field))


def stars(observation: Any) -> Rows:
    width, height = field_size(observation)
    scroll, side = -observation.status["camera"]["y"].item() / ONE, max(width, height)
    across, down, near = _STARS.T
    x, y = across * width, (down * height + scroll * (0.1 + 0.4 * near)) % height
    return _in_order(
        _placed(name, x[which], y[which], side / 480 * (0.6 + 0.6 * near[which]))
        for name, which in (("dust", near < 0.88), ("star", near >= 0.88))
    )


def terrain(observation: Any, level: int, rows: range, top: float) -> Rows:
    """Those rows of the map, with y counted from `top`. Each also depends on its neighbours."""
    return _in_order(_terrain(observation, level % len(ROCKS), rows, top))


def actors(observation: Any, events: Sequence[Aged] = ()) -> Rows:
    return _in_order([_bodies(observation), *_ship(observation), *_effects(events)])


def boxes(observation: Any) -> Rows:
    """Rows of id, kind, x, y, half width, half height and form. The hull is the first.

    Four more columns are for a turned shape, which that box just holds: its half length, half
    thickness, corner radius and clockwise angle.
    """
    status, bodies = observation.status[0], observation.bodies
    setup, ship = status["setup"], status["ship"]
    hull = np.array([ship["x"], ship["y"], setup["half_width"], setup["half_height"]]) / ONE
    others = [bodies["id"], bodies["kind"], *_extents(bodies), bodies["is_round"] != 0]
    rows = np.vstack([[SHIP_ID, SHIP_KIND, *hull, setup["is_round"] != 0], np.transpose(others)])
    is_round = rows[:, 6] > 0
    rows[is_round, 4:6] = rows[is_round, 4:6].min(axis=1, keepdims=True)
    rows = np.pad(rows, ((0, 0), (0, 4)))
    turned, x, y, length, width, radius, angle = _turned(observation)
    cos, sin = abs(np.cos(angle)), abs(np.sin(angle))
    around = length * cos + width * sin + radius, length * sin + width * cos + radius
    form = np.full(len(turned), TURNED)
    rows[1 + turned, 2:] = np.transpose(
        [x, y, *around, form, length + radius, width + radius, radius, angle]
    )
    return rows


def rows_in_view(observation: Any) -> tuple[range, float, float]:
    """The map's rows that the screen shows, a tile's side, and the camera's y."""
    status = observation.status[0]
    tile, top = 2.0 ** status["setup"]["tile_bits"] / ONE, status["camera"]["y"] / ONE
    first = max(int(top // tile), 0)
    end = int((top + field_size(observation)[1]) // tile) + 1
    return range(first, min(end, first + MAX_ROWS_SHOWN, len(observation.terrain))), tile, top


def _in_order(parts: Iterable[Rows]) -> Rows:
    rows = np.concatenate([np.zeros((0, 6)), *parts])
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _placed(name: str, x: Any, y: Any, half_width: Any, half_height: Any = None) -> Rows:
    rows = np.zeros((np.size(x), 6))
    rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3] = NUMBERS[name], x, y, half_width
    rows[:, 4] = half_width if half_height is None else half_height
    return rows


def _extents(bodies: Any) -> tuple[Rows, Rows, Rows, Rows]:
    x, y, left, top, right, bottom = (
        bodies[name] / ONE for name in ("x", "y", "left", "top", "right", "bottom")
    )
    return x + (left + right) / 2, y + (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2


def _turned(observation: Any) -> tuple[Any, ...]:
    """Indexes of bodies, and their middles, half lengths, half widths, radii and angles."""
    if observation.details is None:
        return np.zeros(0, int), *np.zeros((6, 0))
    turned = np.flatnonzero(observation.details["is_turned"])
    bodies, shapes = observation.bodies[turned], observation.details[turned]
    back, front, width, radius = (
        shapes[n] / ONE for n in ("back", "front", "half_width", "radius")
    )
    angle, middle = shapes["angle"] / ONE * np.pi / 128, (back + front) / 2
    x, y = bodies["x"] / ONE + middle * np.cos(angle), bodies["y"] / ONE + middle * np.sin(angle)
    return turned, x, y, front - middle, width, radius, angle


def _terrain(observation: Any, level: int, rows: range, top: float) -> Iterator[Rows]:
    _, tile, _ = rows_in_view(observation)
    if not rows:
        return
    # With a border of the neighbouring tiles, so that the screen's edge is no wall's edge.
    count = min(int(np.ceil(field_size(observation)[0] / tile)), MAX_COLUMNS)
    lines = observation.terrain.take(range(rows.start - 1, rows.stop + 1), mode="clip")
    columns = np.arange(-1, count + 1).clip(0, count - 1)
    blocked, breakable = (lines[name][:, None] >> columns & 1 > 0 for name in lines.dtype.names)
    solid = blocked & ~breakable
    rock = solid[1:-1, 1:-1]
    row, column = np.mgrid[rows.start : rows.stop, :count]
    x, y = (column + 0.5) * tile, (row + 0.5) * tile - top

    def tiles(name: str, where: Any, shift: float = 0) -> Rows:
        return _placed(name, x[where] + shift, y[where] + shift, tile / 2)

    yield tiles("shadow", blocked[1:-1, 1:-1] & ~(solid[2:, 1:-1] & solid[1:-1, 2:]), tile / 5)
    yield tiles("crate", (blocked & breakable)[1:-1, 1:-1])
    yield tiles(f"rock{level}", rock)
    pattern = (row * 73 + column * 151 + row * column * 7) ** 2 % 251 % 12
    for name, where in (("panel", pattern < 5), ("vent", pattern == 5), ("lamp", pattern == 6)):
        yield tiles(f"{name}{level}", rock & where)
    for side, (right, down) in SIDES.items():
        beside = solid[1 + down : 1 + down + len(rows), 1 + right : 1 + right + count]
        yield tiles(f"{side}{level}", rock & ~beside)


def _bodies(observation: Any) -> Rows:
    bodies, ship = observation.bodies, observation.status["ship"]
    kind, gun = bodies["kind"], bodies["weapon"]["gun"]
    x, y, half_width, half_height = _extents(bodies)
    vx, vy = bodies["vx"] / ONE, bodies["vy"] / ONE
    harmless, is_round = bodies["damage"] == 0, bodies["is_round"] != 0

    sprite = _KIND_SPRITES[np.where((kind >= 0) & (kind < len(Kind)), kind, Kind.ENEMY)]
    orbs = (kind == Kind.BULLET) & is_round
    sprite[orbs] = NUMBERS["slow"] + np.digitize(np.hypot(vx, vy)[orbs], _SPEED_BANDS_PX)
    sprite[(kind == Kind.BULLET) & harmless] = NUMBERS["faint"]
    sprite[(kind == Kind.ENEMY) & harmless] = NUMBERS["beacon"]
    sprite[(kind == Kind.PART) & (bodies["health"] == ARMOURED)] = NUMBERS["plate"]

    # Only a square may turn freely, or its shape would leave its box.
    flying = (kind == Kind.SWARMER) | (kind == Kind.LINK) | (kind == Kind.HOMER)
    turns = (half_width == half_height) & (kind != Kind.BULLET)
    angle = np.where(flying, np.pi, 0)
    angle = np.where(flying & turns & (np.hypot(vx, vy) > 0), np.arctan2(vx, -vy), angle)
    at_ship = np.arctan2(ship["x"] / ONE - x, y - ship["y"] / ONE)
    aim = np.where(gun == Gun.LEFT, -np.pi / 2, np.where(gun == Gun.RIGHT, np.pi / 2, at_ship))
    angle = np.where((kind == Kind.TURRET) & turns, aim, angle)

    width, height = field_size(observation)
    least = max(width, height) / 320
    half_width = np.where(is_round, np.minimum(half_width, half_height), half_width)
    half_height = np.where(is_round, half_width, half_height)
    half_width, half_height = np.maximum(half_width, least), np.maximum(half_height, least)
    outside = np.maximum(abs(x - width / 2) - width / 2, abs(y - height / 2) - height / 2)
    shown = (kind != Kind.LEADER) & (outside < 3 * np.maximum(half_width, half_height))
    rows = np.column_stack([sprite, x, y, half_width, half_height, angle])
    ends = _add_details(rows, observation, least)
    return np.vstack([rows[shown], ends])


def _add_details(rows: Rows, observation: Any, least: float) -> Rows:
    """Turn the sprites of turned shapes, and dim those yet to harm. Returns beams' round ends."""
    turned, x, y, length, width, radius, angle = _turned(observation)
    if observation.details is None:
        return rows[:0]
    is_beam = (width == 0) | (observation.bodies["kind"][turned] == Kind.BULLET)
    sprite = np.where(is_beam, NUMBERS["beam"], rows[turned, 0])
    rows[turned] = np.transpose(
        [sprite, x, y, length, np.maximum(width + radius, least / 2), angle]
    )
    waiting = observation.details["wait"] > 0
    rows[waiting, 0] = NUMBERS["warning"]
    rounded = (width == 0) & ~waiting[turned]
    ends = [
        (x + side * length * np.cos(angle), y + side * length * np.sin(angle)) for side in (-1, 1)
    ]
    return np.vstack(
        [_placed("beam_end", x[rounded], y[rounded], radius[rounded]) for x, y in ends]
    )


def _ship(observation: Any) -> Iterator[Rows]:
    """A hull too small to see is a spot on a larger ship."""
    status = observation.status[0]
    ship, setup = status["ship"], status["setup"]
    x, y = ship["x"] / ONE, ship["y"] / ONE
    hull = np.array([setup["half_width"], setup["half_height"]]) / ONE
    least = max(field_size(observation)) / 64
    size = np.maximum(hull, least)
    yield _placed(f"ship{status['frame'] // 2 % 2}", x, y, *size)
    if ship["grace"] > 0:
        yield _placed("shielded", x, y, size.max())
    if hull.max() < least * 0.7:
        yield _placed("cockpit", x, y, max(hull.min(), least / 8))


def _effects(events: Sequence[Aged]) -> Iterator[Rows]:
    for age, event in events:
        if event.what in _EFFECTS and age < BURST_FRAMES:
            name, size = _EFFECTS[event.what]
            yield _placed(f"{name}{age}", event.x_px, event.y_px, size)
