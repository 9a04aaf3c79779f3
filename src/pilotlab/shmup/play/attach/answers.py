"""Whether a ship answers its inputs, whoever flies it."""

from collections import deque
from collections.abc import Iterator

from pilotlab.shmup.play.attach.view import View
from pilotlab.shmup.rules.observation import DOWN, LEFT, RIGHT, UP

_ENOUGH_PUSHES = 8
_ANSWERED_SHARE = 1 / 20  # a slow ramp in whole pixels answers few of the short pushes
_LONGEST_LAG = 16  # frames


class Answers:
    def __init__(self, view: View) -> None:
        self._view = view
        self._pushes, self._along, self._against = [0, 0], [0, 0], [0, 0]  # for x and for y
        self._has_speed = self._has_moved = False
        self._frames_held = 0
        self._inputs = deque([0] * (_LONGEST_LAG + 1), _LONGEST_LAG + 1)  # the latest first
        self._lags = list(range(_LONGEST_LAG + 1))  # those that explain every move so far

    def note(self, held: int, move: complex, speeds: tuple[int, int], room: int) -> None:
        """Of one step. `room` holds the directions in which the ship was not at its limit."""
        self._has_speed |= any(speeds)
        self._has_moved |= bool(move)
        self._frames_held += held & room != 0
        self._inputs.appendleft(held)
        for axis, (back, on, moved) in enumerate(((LEFT, RIGHT, move.real), (UP, DOWN, move.imag))):
            if speeds[axis] and room & back and room & on:
                way = on if moved > 0 else back if moved < 0 else 0
                self._lags = [lag for lag in self._lags if self._inputs[lag] & (back | on) == way]
            if speeds[axis] and held & room & (back | on):
                along = moved if held & on else -moved
                self._pushes[axis] += 1
                self._along[axis] += along > 0
                self._against[axis] += along < 0

    def notes(self) -> Iterator[str]:
        if not (self._has_speed or self._view.hello.ship.throttle):
            yield "The ship cannot move: its `speed` is 0."
        elif not self._has_moved and self._frames_held >= _ENOUGH_PUSHES // 2:
            yield (
                f"The ship ignores its inputs: a direction was held in {self._frames_held:,}"
                " frames, and it never moved. Check that the game reads each answer."
            )
        elif len(self._lags) == 1 and self._lags[0] and sum(self._pushes) >= 4 * _ENOUGH_PUSHES:
            delay = self._view.hello.input_delay + self._lags[0]
            yield (
                "The ship answers its inputs late, which can pass for inertia."
                f" Give `input_delay` {delay} in the hello."
            )
        else:
            names = ("left and right", "up and down")[:: (-1) ** self._view.quarter_turns]
            for keys, pushes, along, against in zip(
                names, self._pushes, self._along, self._against, strict=True
            ):
                if pushes >= _ENOUGH_PUSHES and against > max(4 * along, pushes / 2):
                    yield f"The ship moves against its inputs: {keys} seem to be swapped."
                elif pushes >= _ENOUGH_PUSHES and along < pushes * _ANSWERED_SHARE:
                    yield (
                        f"The ship ignores its inputs {keys}: it followed them in {along:,} of"
                        f" {pushes:,} frames. If it cannot move that way, its speed there is 0."
                    )
