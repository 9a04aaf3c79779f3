"""The keys of a body that only outside games have: turned shapes, warnings and refills."""

from typing import Any

import numpy as np

from pilotlab.kernel.structs import table
from pilotlab.shmup.play.attach.scan import KINDS, Column, SentBodies
from pilotlab.shmup.play.attach.tracker import BEFORE, Floats, Ints, Tracked
from pilotlab.shmup.play.attach.view import FAR_PX, View
from pilotlab.shmup.rules.fixed import ONE, TURN
from pilotlab.shmup.rules.traits import Detail

_SKIN_PX = 1 / 16  # covers the sine table's error at the end of a long laser
_UNTOLD_REFILL = 0.01
_SUPPLY = KINDS.index("supply")
_PHASE = TURN * ONE / (2 * np.pi)
_TURNING = Column.ANGLE, Column.SPIN, Column.LENGTH, Column.X2


class Details:
    def __init__(self, view: View) -> None:
        self._view = view
        self._angles: Floats | None = None  # of the bodies sent a frame ago

    def update(self, sent: SentBodies, tracked: Tracked, kept: Ints, bodies: Any) -> Any:
        """A Detail for each kept body, or None if none needs one. It widens the `bodies`' boxes."""
        resource, before, self._angles = self._view.hello.ship.resource, self._angles, None
        if not (resource or sent.uses(Column.WAIT, *_TURNING)):
            return None
        details, values = table(Detail, len(kept)), sent.values[kept]
        details["wait"] = np.fmax(values[:, Column.WAIT], 0)
        if resource:
            share = values[:, Column.REFILL] / resource.full
            share[np.isnan(share) & (values[:, Column.KIND] == _SUPPLY)] = _UNTOLD_REFILL
            details["refill"] = np.ceil(np.minimum(np.fmax(share, 0), 1) * ONE)
        if sent.uses(*_TURNING):
            self._angles = self._angles_of(sent.values)
            last = np.append([] if before is None else before, np.nan)
            turns = self._angles - last[-1 if before is None else tracked.ties[BEFORE]]
            self._turn(details, bodies, values, self._angles[kept], turns[kept])
        return details

    def _angles_of(self, values: Floats) -> Any:
        """In radians, as the pilot sees them."""
        x, y, x2, y2 = values[:, [Column.X, Column.Y, Column.X2, Column.Y2]].T
        told = np.radians(np.nan_to_num(values[:, Column.ANGLE]))
        axis = np.where(np.isnan(x2), np.exp(1j * told), x2 - x + 1j * (y2 - y))
        return np.angle(axis.real * self._view.vector(1, 0) + axis.imag * self._view.vector(0, 1))

    def _turn(
        self, details: Any, bodies: Any, values: Floats, angle: Floats, last_turn: Floats
    ) -> None:
        view, column = self._view, dict(zip(Column, values.T, strict=True))
        span = np.hypot(column[Column.X2] - column[Column.X], column[Column.Y2] - column[Column.Y])
        length = np.fmax(span, column[Column.LENGTH])
        is_box = np.isnan(column[Column.R])
        has_angle = ~(np.isnan(column[Column.ANGLE]) & np.isnan(column[Column.SPIN]))
        turned = np.where(is_box, has_angle, ~np.isnan(length))

        told = np.radians(column[Column.SPIN]) * view.signs[0] * view.signs[1]
        spin = np.nan_to_num(np.where(np.isnan(told), last_turn, told))
        spin = np.rint(((spin + np.pi) % (2 * np.pi) - np.pi) * _PHASE)
        front, width, radius = (
            np.minimum(np.nan_to_num(each) * view.scale, FAR_PX / 2)
            for each in (
                np.where(is_box, column[Column.W] / 2, length),
                column[Column.H] / 2,
                column[Column.R],
            )
        )
        back, radius = -front * is_box, radius + _SKIN_PX
        lengths = {"back": back, "front": front, "half_width": width, "radius": radius}
        details["is_turned"], details["spin"] = turned, spin * turned
        details["angle"] = np.rint(angle * _PHASE) * turned
        for name, each in lengths.items():
            details[name] = np.rint(each * ONE) * turned

        swept = np.hypot(front, width)
        sides = ("left", "right", np.cos(angle), np.sin(angle))
        for low, high, along, across in (sides, ("top", "bottom", sides[3], sides[2])):
            for name, sign in ((low, -1), (high, 1)):
                still = np.maximum(sign * back * along, sign * front * along) + width * abs(across)
                edge = sign * np.ceil((np.where(spin, swept, still) + radius) * ONE)
                bodies[name][turned] = edge[turned]
        bodies["is_round"][turned] = False
