"""What shares the road with a car: boxes, and opponents that do not react."""

from itertools import pairwise
from typing import Annotated

import msgspec
from msgspec import Meta

MAX_BODIES = 32  # of each kind
MAX_REPLAY_POSES = 50_000  # of all replays together

BodyCount = Annotated[int, Meta(ge=0, le=MAX_BODIES)]
Pace = Annotated[float, Meta(ge=0.01, le=1)]
_Size = Annotated[float, Meta(ge=0.02, le=30)]
_Number = Annotated[float, Meta(ge=-2e9, le=2e9)]

_SHORTEST_STEP_S = 1e-3


class Replay(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A recorded drive, for an opponent to repeat."""

    name: Annotated[str, Meta(max_length=1000)]
    length_m: _Size
    width_m: _Size
    # Rows of time (s), x and y (m, in the track file's own coordinates) and heading (rad).
    poses: Annotated[
        tuple[tuple[_Number, _Number, _Number, _Number], ...],
        Meta(min_length=2, max_length=MAX_REPLAY_POSES),
    ]

    def __post_init__(self) -> None:
        if any(b[0] - a[0] < _SHORTEST_STEP_S for a, b in pairwise(self.poses)):
            raise ValueError(f"its poses must be in order, {_SHORTEST_STEP_S} s apart or more")

    def __repr__(self) -> str:
        return f"<Replay of {self.name!r}: {self.poses[-1][0] - self.poses[0][0]:,.1f} s>"


class Traffic(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Boxes and opponents. With a track, a car and a start, this decides where all of them go.

    The first opponents repeat the `replays`. Each of the others follows a line, at a share of
    that line's mean racing speed which is drawn from the range `pace`.
    """

    obstacles: BodyCount = 0
    opponents: BodyCount = 0
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    pace: tuple[Pace, Pace] = (0.25, 0.6)
    replays: tuple[Replay, ...] = ()

    def __post_init__(self) -> None:
        if self.pace[0] > self.pace[1]:
            raise ValueError("pace must be [low, high]")
        if len(self.replays) > self.opponents:
            raise ValueError(f"{len(self.replays)} replays need at least as many opponents")
        if sum(len(replay.poses) for replay in self.replays) > MAX_REPLAY_POSES:
            raise ValueError(f"the replays may have {MAX_REPLAY_POSES:,} poses in all")

    def __bool__(self) -> bool:
        return self.bodies > 0

    @property
    def bodies(self) -> int:
        return self.opponents + self.obstacles
