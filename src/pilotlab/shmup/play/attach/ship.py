"""What a game declares of its ship's motion, gun, resource and bombs, as Traits."""

import math
from typing import Any

from pilotlab.core.errors import InputError
from pilotlab.kernel.structs import table
from pilotlab.shmup.play.attach.protocol import (
    BarrelSpec,
    GunSpec,
    InertiaSpec,
    ShipNow,
    ThrottleSpec,
)
from pilotlab.shmup.play.attach.view import MAX_SPEED_PX, View, fixed_pair
from pilotlab.shmup.rules import traits as told
from pilotlab.shmup.rules.fixed import ONE, to_fixed
from pilotlab.shmup.rules.traits import KEEPS_SPEED, ShipGun, Traits, Turn

_ENOUGH = 0.85  # of a full resource


class Declarations:
    def __init__(self, view: View, status: Any) -> None:
        """The `status` gets the part of the gun that every pilot reads."""
        self.gun: GunSpec | None = None
        self._view, self._setup, self._table = view, status[0].setup, table(Traits)
        self._words = self._table.view("<i4")  # begins with told, held, vx and vy
        self._level = self._table["resource"]["level"]
        self._stock = self._table["bombs"]["stock"]
        ship, traits = view.hello.ship, self._table[0]
        self._told = told.TOLD_INERTIA * bool(ship.inertia)
        self._told |= told.TOLD_THROTTLE * bool(ship.throttle)
        self._gun_told = 0
        traits.deadly_terrain = view.hello.deadly_terrain
        if ship.inertia:
            _set_inertia(traits.inertia, ship.inertia)
        if ship.throttle:
            self._set_throttle(traits.throttle, ship.throttle)
        if ship.gun:
            self._set_gun(ship.gun)
        if resource := ship.resource:
            enough = _ENOUGH if resource.enough is None else resource.enough / resource.full
            traits.resource.level, traits.resource.enough = ONE, max(to_fixed(min(enough, 1)), 1)
        if ship.bomb:
            traits.bombs.wait, traits.bombs.lasts = ship.bomb.wait, ship.bomb.lasts

    def update(self, ship: ShipNow, held: int, move: complex) -> Any:
        """A new table of one Traits."""
        declared = self._view.hello.ship
        if ship.gun and ship.gun != self.gun:
            self._set_gun(ship.gun)
        if ship.resource is not None:
            if declared.resource is None:
                raise InputError("needs `ship.resource` in the hello", place="ship.resource")
            self._level[0] = to_fixed(min(ship.resource / declared.resource.full, 1))
        if ship.bombs is not None:
            if declared.bomb is None:
                raise InputError("needs `ship.bomb` in the hello", place="ship.bombs")
            self._stock[0] = ship.bombs
        stated = self._told | self._gun_told | told.TOLD_RELOAD * (ship.reload is not None)
        if ship.vx is not None or ship.vy is not None:
            stated, move = (
                stated | told.TOLD_VELOCITY,
                self._view.vector(ship.vx or 0, ship.vy or 0),
            )
        self._words[:4] = stated, held, *fixed_pair(move if abs(move) <= MAX_SPEED_PX else 0j)
        return self._words.copy().view(self._table.dtype)

    def _set_throttle(self, out: Any, throttle: ThrottleSpec) -> None:
        def speed(value: float) -> int:
            return self._view.speed(value * self._view.scale, "ship.throttle")

        out.slow, out.fast = speed(throttle.slow), speed(throttle.fast)
        out.cruise = KEEPS_SPEED if throttle.cruise is None else speed(throttle.cruise)
        out.gain = speed(throttle.gain or throttle.fast)
        out.settle = speed(throttle.settle) if throttle.settle else out.gain

    def _set_gun(self, gun: GunSpec) -> None:
        view, setup, self.gun = self._view, self._setup, gun
        self._table["gun"] = table(ShipGun)
        out, longest_px = self._table[0].gun, max(view.size.real, view.size.imag)
        setup.bolt_speed = out.speed = view.speed(gun.speed * view.scale, "ship.gun.speed")
        length_px = min((gun.length or gun.speed) * view.scale, view.size.imag)
        setup.bolt_half_height = out.half_height = to_fixed(length_px / 2)
        setup.reload_frames = out.reload_frames = max(gun.reload_frames, 2 * gun.tap)
        out.half_width = to_fixed(min((gun.width or 0) * view.scale, longest_px) / 2)
        out.reach = to_fixed(min((gun.reach or 0) * view.scale, 2 * longest_px))
        out.at_once, out.steered, out.over_terrain = gun.at_once, gun.steered, gun.over_terrain
        for number, barrel in enumerate(gun.barrels or [BarrelSpec()]):
            place, offset = f"ship.gun.barrels[{number}]", view.vector(barrel.x, barrel.y)
            velocity = -1j * gun.speed * view.scale
            if barrel.vx is not None or barrel.vy is not None:
                velocity = view.vector(barrel.vx or 0, barrel.vy or 0)
            if abs(offset) > longest_px:
                raise InputError("is further from the ship than the field is long", place=place)
            view.speed(abs(velocity), place)
            out.x[number], out.y[number] = fixed_pair(offset)
            out.vx[number], out.vy[number] = fixed_pair(velocity)
            out.barrels = number + 1
        self._gun_told = told.TOLD_BARRELS * bool(gun.barrels)
        self._gun_told |= told.TOLD_WIDTH * (gun.width is not None)
        self._gun_told |= told.TOLD_LENGTH * (gun.length is not None)


def _set_inertia(out: Any, inertia: InertiaSpec) -> None:
    if max(inertia.ramp_frames, inertia.coast_frames) > 1:
        out.ramp = math.ceil(ONE / max(inertia.ramp_frames, 1))
        out.coast, out.start = to_fixed(1 / max(inertia.coast_frames, 1)), to_fixed(inertia.start)
        out.turn, out.exponential = Turn[inertia.turn.upper()], inertia.curve == "exponential"
