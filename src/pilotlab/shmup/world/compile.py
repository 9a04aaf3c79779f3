"""A Level as the CompiledLevel that the game runs, with every check that the kernels rely on."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.kernel.structs import dtype_of, table
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, to_fixed
from pilotlab.shmup.rules.observation import Row, Status, Ware
from pilotlab.shmup.world.chart import (
    BREAKABLE,
    CHECKPOINT,
    SOLID,
    Chart,
    Mark,
    check_way_through,
    read_chart,
)
from pilotlab.shmup.world.level import Commands, Enemy, Level
from pilotlab.shmup.world.patterns import compile_level_patterns
from pilotlab.shmup.world.state import Checkpoint, CompiledLevel, Spawn, Terms
from pilotlab.shmup.world.troops import Troops

MAX_SPAWNS = 20_000

_RESTART_HEIGHT = 0.8  # how far down the screen the ship is at a checkpoint
_BOSS_FRAMES = 3000


def to_level(data: dict[str, Any], file: StrPath | None = None) -> Level:
    """Check the types and ranges of plain data."""
    named: dict[str, Any] = {"enemies": Enemy, "paths": Commands}
    try:
        return convert(data, Level, file)
    except InputError as error:
        key, unnamed, _ = (error.place or "").partition("[...]")
        # msgspec leaves a table's key out of the place, so find the entry that is wrong.
        for name, entry in data[key].items() if unnamed and key in named else ():
            try:
                convert(entry, named[key])
            except InputError as inner:
                place = f"{key}.{name}.{inner.place or ''}".rstrip(".").replace(".[", "[")
                raise InputError(inner.cause, file, place) from None
        raise


def compile_level(level: Level, file: StrPath | None = None) -> CompiledLevel:
    """Prepare a level for a Game. If it cannot be played, the error names `file` or the level."""
    file = file or f"level '{level.name}'"
    level = to_level(msgspec.to_builtins(level), file)
    try:
        return _compile(level)
    except InputError as error:
        raise InputError(error.cause, file, error.place) from None


def _compile(level: Level) -> CompiledLevel:
    _check_speeds(level)
    troops = Troops(level)
    chart = read_chart(level, troops.symbols)
    spawns = _spawns(level, chart, troops)
    terrain = table(Row, len(chart.rows))
    terrain["blocked"] = chart.masks(SOLID + BREAKABLE)[::-1]
    terrain["breakable"] = chart.masks(BREAKABLE)[::-1]
    scripts: Any = np.array(troops.scripts.words, np.int32)
    checkpoints = _checkpoints(level, chart)
    start, terms, patterns = _start(level), _terms(level, chart), compile_level_patterns(level)
    return CompiledLevel(start, terms, terrain, scripts, spawns, checkpoints, patterns)


def _check_speeds(level: Level) -> None:
    """Walls are only looked for where a move ends, so no move may skip a tile."""
    field, ship = level.field, level.ship
    scroll = max(field.scroll_speed, field.reverse_speed)
    moves = {
        "speeds_x": ("with the drift", max(ship.speeds_x) + ship.drift_limit),
        "speeds_y": ("with the scroll", max(ship.speeds_y) + scroll),
        "bolt_speed": ("with the scroll", ship.bolt_speed + scroll),
        "hull": ("as half its height plus the scroll", ship.hull[1] / 2 + scroll),
    }
    for key, (how, pixels) in moves.items():
        if pixels > field.tile:
            cause = f"comes to {pixels:g} pixels {how}; the limit is a tile, {field.tile}"
            raise InputError(cause, place=f"ship.{key}")
    if ship.hull[0] > field.width / 2:
        raise InputError("is wider than half the field", place="ship.hull")


def _start(level: Level) -> Any:
    field, ship, start = level.field, level.ship, table(Status)
    half_width, half_height = ship.hull[0] / 2, ship.hull[1] / 2
    lengths = {
        "width": field.width,
        "height": field.height,
        "min_x": half_width,
        "min_y": half_height,
        "half_width": half_width,
        "half_height": half_height,
        "drift_gain": ship.drift_gain,
        "drift_limit": ship.drift_limit,
        "reverse_speed": field.reverse_speed,
        "reverse_limit": field.reverse_limit,
        "bolt_speed": ship.bolt_speed,
        "bolt_half_height": ship.bolt_speed / 2,
    }
    setup = start["setup"]
    for name, pixels in lengths.items():
        setup[name] = to_fixed(pixels)
    setup["max_x"] = setup["width"] - setup["half_width"]
    setup["max_y"] = setup["height"] - setup["half_height"]
    setup["tile_bits"] = FRACTION_BITS + field.tile.bit_length() - 1
    setup["input_delay"], setup["slant"], setup["full_shield"] = 1, ONE, ship.shield
    setup["reload_frames"], setup["grace_frames"] = ship.reload, ship.grace
    start["camera"]["speed"] = to_fixed(field.scroll_speed)
    start["ship"]["lives"], start["ship"]["power"] = ship.lives, 1
    return start


def _terms(level: Level, chart: Chart) -> Any:
    ship, terms = level.ship, table(Terms)
    scrolling = math.ceil((chart.height - level.field.height) / level.field.scroll_speed)
    bosses = sum(level.enemies[wave.enemy].core for wave in level.waves)
    terms["frame_limit"] = level.field.time_limit or 2 * scrolling + _BOSS_FRAMES * bosses
    terms["tiers"] = tiers = len(ship.speeds_x)
    terms["speeds_x"][0, :tiers] = [to_fixed(speed) for speed in ship.speeds_x]
    terms["speeds_y"][0, :tiers] = [to_fixed(speed) for speed in ship.speeds_y]
    terms["max_power"], terms["wave_cash"] = ship.max_power, level.pickups.wave_cash
    for name, price in msgspec.structs.asdict(level.prices).items():
        terms["prices"][0, Ware[name.upper()]] = price
    return terms


def _spawns(level: Level, chart: Chart, troops: Troops) -> Any:
    packed, size = bytearray(), dtype_of(Spawn).itemsize
    for group in _groups(level, chart, troops):
        packed += group.tobytes()
        if len(packed) > MAX_SPAWNS * size:
            raise InputError(f"has more than {MAX_SPAWNS:,} bodies in its waves and on its map")
    spawns: Any = np.frombuffer(packed, dtype_of(Spawn))
    return spawns[np.argsort(-spawns["camera_y"], kind="stable")]


def _groups(level: Level, chart: Chart, troops: Troops) -> Iterator[Any]:
    first_camera_y = (chart.height - level.field.height) * ONE
    for mark in chart.marks():
        if mark.symbol != CHECKPOINT:
            yield troops.mark(mark, first_camera_y)
    for index, wave in enumerate(level.waves):
        if wave.row > len(chart.rows):
            cause = f"must be at most {len(chart.rows)}, the top of the map"
            raise InputError(cause, place=f"waves[{index}].row")
        yield troops.wave(index, min((chart.height - wave.row * chart.tile) * ONE, first_camera_y))


def _checkpoints(level: Level, chart: Chart) -> Any:
    height = level.field.height
    marks = [mark for mark in chart.marks() if mark.symbol == CHECKPOINT]
    camera_ys = [chart.height - height]
    if not marks or marks[0].y < camera_ys[0]:
        cause = f"needs a '{CHECKPOINT}' in its lowest {height // chart.tile} rows, to start from"
        raise InputError(cause, place="map")
    for mark in marks[1:]:
        camera_ys.append(round(mark.y - _RESTART_HEIGHT * height))
        if not 0 < camera_ys[-1] < camera_ys[-2]:
            cause = "a checkpoint must be well above the one before, and below the last screen"
            raise InputError(cause, place=mark.place)
    checkpoints = table(Checkpoint, len(marks))
    for index, (mark, camera_y) in enumerate(zip(marks, camera_ys, strict=True)):
        if not _hull_fits(level, chart, mark, camera_y):
            raise InputError("the ship's hull does not fit here", place=mark.place)
        checkpoints[index] = camera_y * ONE, to_fixed(mark.x), to_fixed(mark.y - camera_y)
    check_way_through(chart, level, marks)
    return checkpoints


def _hull_fits(level: Level, chart: Chart, mark: Mark, camera_y: int) -> bool:
    (width, height), field = level.ship.hull, level.field
    if not width / 2 <= mark.x <= field.width - width / 2:
        return False
    if not height / 2 <= mark.y - camera_y <= field.height - height / 2:
        return False
    across, along = (math.ceil((side / chart.tile - 1) / 2) for side in level.ship.hull)
    rows = chart.rows[mark.row - along : mark.row + along + 1]
    under = "".join(row[mark.column - across : mark.column + across + 1] for row in rows)
    return SOLID not in under and BREAKABLE not in under
