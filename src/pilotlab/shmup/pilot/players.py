"""Models of people at the controls. They are yardsticks, not fitted to any real player.

A model sees positions and velocities, misjudges both a little, and expects all to fly straight
on. What it decides reaches its hands after a delay, and is then held for some frames.
"""

from typing import Annotated, NamedTuple

import numpy as np

from pilotlab.core.errors import InputError, suggest
from pilotlab.kernel.jit import kernel, routine, step
from pilotlab.kernel.streams import bits
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table, Wide, dtype_of, table
from pilotlab.shmup.rules.collision import hull_gap
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE, clamp, times, to_fixed
from pilotlab.shmup.rules.observation import (
    BUY,
    FIRE,
    FOCUS,
    MAX_BODIES,
    MAX_INPUT_DELAY,
    STEERINGS,
    Body,
    Observation,
    Row,
    ScrollCamera,
    Ship,
    Status,
)
from pilotlab.shmup.rules.ship import fly, is_crushed


class Skill(NamedTuple):
    """In frames, for a game of 60 a second."""

    reaction_frames: int
    hold_frames: int  # the least between two changes of the input
    slip_frames: int  # a hold may last up to this much longer than was meant
    foresight_frames: int
    position_error_px: float
    velocity_error: float  # a share of the body's speed
    focuses: bool


SKILLS = {
    "novice": Skill(21, 12, 3, 32, 4.0, 0.15, focuses=False),
    "skilled": Skill(15, 7, 1, 32, 2.0, 0.07, focuses=True),
    "expert": Skill(11, 4, 0, 32, 0.75, 0.025, focuses=True),
}

MOVES = np.array([*STEERINGS, *(move | FOCUS for move in STEERINGS[1:])])
UNFOCUSED_MOVES = len(STEERINGS)

_LEGS = 4  # a plan is judged as so many straight legs
_COMFORT = 16 * ONE
_CONTACT = 20_000


class Hands:
    """All that a player remembers."""

    clock: Wide
    wait: int  # frames until the next look
    intent: int
    queue: Annotated[Table[int], MAX_INPUT_DELAY]  # a ring of what is decided and not yet pressed


class Person:
    seed: Wide
    reaction_frames: int
    hold_frames: int
    slip_frames: int
    position_error: int
    velocity_error: int
    focuses: int
    leg_ends: Annotated[Table[int], _LEGS]  # frames
    hands: Hands
    # Scratch, within a look.
    then: Status  # as it will be when the decision acts
    ship: Ship
    camera: ScrollCamera
    seen_count: int
    seen: Annotated[Table[Body], MAX_BODIES]


class Player:
    def __init__(self, name: str, seed: int = 0) -> None:
        if name not in SKILLS:
            raise InputError(f"'{name}' is no player model; {suggest(name, SKILLS)}")
        skill = SKILLS[name]
        self.people = people = table(Person)
        people["seed"] = seed % 2**63
        for field in ("reaction_frames", "hold_frames", "slip_frames", "focuses"):
            people[field] = getattr(skill, field)
        people["position_error"] = to_fixed(skill.position_error_px)
        people["velocity_error"] = to_fixed(skill.velocity_error)
        hold, last = skill.hold_frames, skill.foresight_frames
        people["leg_ends"] = hold, 2 * hold, (2 * hold + last) // 2, last

    def decide(self, observation: Observation) -> int:
        return react(self.people, observation.status, observation.bodies, observation.terrain)

    def snapshot(self) -> bytes:
        return bytes(self.people["hands"].tobytes())

    def restore(self, snapshot: bytes) -> None:
        if len(snapshot) != dtype_of(Hands).itemsize:
            raise InputError("the pilot's checkpoint has the wrong size")
        self.people["hands"] = np.frombuffer(snapshot, dtype_of(Hands))


@step
def will_look(person: Person) -> bool:
    """In other frames, `react` reads no body."""
    return person.hands.wait <= 0


@kernel
def react(
    people: Table[Person], status: Table[Status], bodies: Table[Body], terrain: Table[Row]
) -> int:
    person = people[0]
    hands = person.hands
    if will_look(person):
        _look(person, status[0], bodies, terrain)
        hands.intent = _choose(person, terrain)
        slip = (_error(person, 0, 0) + ONE) * (person.slip_frames + 1) // (2 * ONE)
        hands.wait = person.hold_frames + slip
    slot = hands.clock % person.reaction_frames
    command, hands.queue[slot] = hands.queue[slot], hands.intent
    hands.clock += 1
    hands.wait -= 1
    return command & (BUY - 1) | FIRE


@step
def _error(person: Person, body_id: int, part: int) -> int:
    """From -1 up to 1, new for each look."""
    key = bits(np.uint64(person.seed), np.uint64(person.hands.clock + 1))
    return int(np.int64(bits(key, np.uint64(4 * body_id + part + 1)) >> np.uint64(47))) - ONE


@routine
def _look(person: Person, status: Status, bodies: Table[Body], terrain: Table[Row]) -> None:
    """Picture the ship, and the bodies that could come near it, once the delays have passed."""
    then, hands = person.then, person.hands
    copy_into(then, status)
    setup, ship = then.setup, then.ship
    setup.swept = 1
    delay = clamp(setup.input_delay, 0, MAX_INPUT_DELAY)
    lead, scrolled = delay + person.reaction_frames, 0
    for frame in range(lead):
        slot = (hands.clock + frame - delay) % person.reaction_frames
        held = status.pending[frame] if frame < delay else hands.queue[slot]
        scrolled += fly(setup, ship, then.camera, terrain, held)

    span = person.leg_ends[_LEGS - 1]
    pace = max(ship.speed_x, ship.speed_y) + setup.drift_limit + then.camera.speed
    reach = span * pace + max(setup.half_width, setup.half_height) + _COMFORT
    person.seen_count = 0
    for index in range(min(len(bodies), MAX_BODIES)):
        if bodies[index].damage <= 0:
            continue
        copy_into(person.seen[person.seen_count], bodies[index])
        body = person.seen[person.seen_count]
        doubt = times(max(abs(body.vx), abs(body.vy)), person.velocity_error)
        body.vx += times(doubt, _error(person, body.id, 0))
        body.vy += times(doubt, _error(person, body.id, 1))
        body.x += lead * body.vx + times(person.position_error, _error(person, body.id, 2))
        body.y += lead * body.vy + times(person.position_error, _error(person, body.id, 3))
        body.y += scrolled if body.rides else 0
        x, y = ship.x - body.x, ship.y - body.y
        person.seen_count += _may_pass(body, x, y, x - span * body.vx, y - span * body.vy, reach)


@step
def _may_pass(body: Body, x: int, y: int, other_x: int, other_y: int, within: int) -> bool:
    """Whether the box around a line comes near the body's."""
    return (
        (min(x, other_x) < body.right + within)
        & (max(x, other_x) > body.left - within)
        & (min(y, other_y) < body.bottom + within)
        & (max(y, other_y) > body.top - within)
    )


@step
def _choose(person: Person, terrain: Table[Row]) -> int:
    """The best of each move, held for a short, a middling or a long time and then let go."""
    best, least = 0, 2**62
    focuses = person.focuses != 0 and person.then.setup.focus != 0
    for move in MOVES[: len(MOVES) if focuses else UNFOCUSED_MOVES]:
        for legs in range(1, _LEGS if move else 2):
            cost = _cost(person, terrain, move, legs, least)
            if cost < least:
                best, least = move, cost
    return best


@routine
def _cost(person: Person, terrain: Table[Row], move: int, legs: int, limit: int) -> int:
    setup, ship, camera = person.then.setup, person.ship, person.camera
    copy_into(ship, person.then.ship)
    copy_into(camera, person.then.camera)
    hull = max(setup.half_width, setup.half_height)
    cost = start = scrolled = 0
    for leg in range(_LEGS):
        from_x, from_y, scrolled_before, end = ship.x, ship.y, scrolled, person.leg_ends[leg]
        for _ in range(start, end):
            scrolled += fly(setup, ship, camera, terrain, move if leg < legs else 0)
        least = _COMFORT
        for index in range(person.seen_count):
            body = person.seen[index]
            x, y = ship.x - body.x - end * body.vx, ship.y - body.y - end * body.vy
            old_x, old_y = from_x - body.x - start * body.vx, from_y - body.y - start * body.vy
            if body.rides:
                y, old_y = y - scrolled, old_y - scrolled_before
            if _may_pass(body, x, y, old_x, old_y, hull + max(least, 0)):
                least = min(least, hull_gap(setup, body, x, y, old_x, old_y))
        cramped = (_COMFORT - least) * 16 // _COMFORT
        danger = cramped * cramped * cramped + (_CONTACT if least < 0 else 0)
        cost += (danger + (10 * _CONTACT if is_crushed(setup, ship) else 0)) << (_LEGS - leg)
        if cost >= limit:
            return cost
        start = end
    home_x = (setup.min_x + setup.max_x) // 2
    home_y = setup.min_y + (setup.max_y - setup.min_y) * 4 // 5
    return cost + (8 * (abs(ship.x - home_x) + 2 * abs(ship.y - home_y)) >> FRACTION_BITS)
