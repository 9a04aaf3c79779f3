"""Follow a game's bodies from frame to frame, and give them the ids that a pilot needs."""

from collections.abc import Sequence
from typing import NamedTuple

from pilotlab.core.errors import InputError
from pilotlab.shmup.play.attach.protocol import BodyNow, Id
from pilotlab.shmup.play.attach.view import View

_JUMP_SHARE = 1 / 6  # of the field's shorter side


class Tracked(NamedTuple):
    id: int  # above that of its link, and never used for another body
    at: complex
    velocity: complex
    move: complex  # from where a body with its name was a frame ago
    sent: BodyNow


class Tracker:
    def __init__(self, view: View) -> None:
        self.known: dict[Id, Tracked] = {}
        self._view, self._last_id = view, 0
        self._jump_px = min(view.size.real, view.size.imag) * _JUMP_SHARE

    def update(self, bodies: Sequence[BodyNow], map_moved: complex) -> None:
        sent = {body.id: body for body in bodies}
        if len(sent) < len(bodies):
            last = {body.id: index for index, body in enumerate(bodies)}
            twice = next(body.id for index, body in enumerate(bodies) if last[body.id] != index)
            raise InputError(f"two bodies have the id {twice!r}", place="bodies")
        before, self.known = self.known, {}
        for body in bodies:
            if body.id not in self.known:
                for each in (body,) if body.link is None else self._from_its_head(body, sent):
                    self.known[each.id] = self._track(each, before.get(each.id), map_moved)

    def _from_its_head(self, body: BodyNow, sent: dict[Id, BodyNow]) -> list[BodyNow]:
        """The body and those of its links that have no id yet, the furthest first."""
        chain = {body.id: body}
        while body.link is not None and body.link in sent and body.link not in self.known:
            body = sent[body.link]
            if body.id in chain:
                raise InputError(f"the links of {body.id!r} lead back to it", place="bodies")
            chain[body.id] = body
        return list(chain.values())[::-1]

    def _track(self, body: BodyNow, last: Tracked | None, map_moved: complex) -> Tracked:
        at, move, number = self._view.point(body.x, body.y), 0j, 0
        given = None
        if body.vx is not None or body.vy is not None:
            given = self._view.vector(body.vx or 0, body.vy or 0)
        if last and last.sent.kind == body.kind:
            move = at - last.at - (map_moved if body.on_map else 0)
            surprise = abs(move - (last.move if given is None else given))
            if min(abs(move), surprise) <= self._jump_px:  # else its name has gone to a new body
                number = last.id
        velocity = given if given is not None else move if number else 0j
        link = None if body.link is None else self.known.get(body.link)
        if number == 0 or (link and link.id > number):
            number = self._last_id = self._last_id + 1
        return Tracked(number, at, velocity, move, body)
