"""A body's future on the screen, if the camera scrolls on as it does by default."""

from enum import IntEnum
from typing import Annotated

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table, Wide
from pilotlab.shmup.pilot.decision import FRAMES

Shifts = Table[int]  # how far the map will have moved down the screen, for each frame from now


class Role(IntEnum):
    UNKNOWN = 0  # not worked out in this decision
    OTHER = 1
    SCRIPT = 2
    ROOT = 3  # shared by a formation
    MEMBER = 4  # made from a shared root


class Extent:
    """Holds every anchor of a track."""

    min_x: Wide
    min_y: Wide
    max_x: Wide
    max_y: Wide


class Track:
    extent: Extent  # only where a bound was needed
    role: int
    length: int  # the body is gone from this frame on
    rides: int
    parent: int  # an index; -1 for none
    root: int  # for a follower in a formation: the chain's head, and how many links away it is
    depth: int
    has_followers: int
    has_parts: int
    pursues: int  # its history says so, and it is flown as a missile
    selected: int  # it may come near the field
    x: Annotated[Table[int], FRAMES]
    y: Annotated[Table[int], FRAMES]


@step
def carry_with_map(track: Track, shifts: Shifts) -> None:
    if track.rides:
        for frame in range(track.length):
            track.y[frame] += shifts[frame]
