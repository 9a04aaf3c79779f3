"""The bodies that a shot may meet, foreseen far enough for one to get there."""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES
from pilotlab.shmup.rules.traits import ShipGun

MAX_MARKS = 128
NO_MARK = -1
LAST_FRAME = FRAMES - 1
UNTOLD_HEALTH = 2**24  # where the game does not say, and none has been seen to die

# How a shot is traced. They add up.
CAREFULLY = 1  # it must hit prey squarely, and miss by some way what is to be spared
PAST_DOOMED = 2  # through what earlier shots will have destroyed
SPARED_ONLY = 4
UNTIL_DOOM = 8  # through a mark only after the frame in which earlier shots destroy it

Ray = tuple[int, int, int, int]  # x, y, vx, vy


class Mark:
    index: int  # of the body
    prize: int  # above 0 for prey; below 0 for what is to be spared
    health: int
    claimed: int  # by the shots of the maneuver in hand
    doom: int  # the frame in which those arrive
    gone_at: int  # the frame in which that maneuver destroys it; 0 for none
    rides: int
    half_width: int  # with a shot's own
    half_height: int
    inset: int  # taken off the half width, for a careful shot
    end: int  # it is gone from this frame on
    min_x: int  # over all its frames
    max_x: int
    climb: int  # its fastest move up or down
    x: Annotated[Table[int], FRAMES]  # the middle of its box
    y: Annotated[Table[int], FRAMES]


class Marks:
    count: int
    all: Annotated[Table[Mark], MAX_MARKS]


@step
def is_doomed(mark: Mark) -> bool:
    return 0 < mark.health <= mark.claimed


@routine
def trace(
    marks: Marks, ray: Ray, first: int, last: int, correction: int, manner: int
) -> tuple[int, int]:
    """The first mark that a shot meets, and when. It is at the ray's start in frame `first`."""
    x, y, vx, vy = ray
    far_x = x + vx * (last - first)
    low_x, high_x = min(x, far_x), max(x, far_x)
    hit, end = NO_MARK, last + 1
    for number in range(marks.count):
        mark = marks.all[number]
        half_width = mark.half_width - mark.inset * (manner & CAREFULLY)
        if high_x <= mark.min_x - half_width or low_x >= mark.max_x + half_width or mark.gone_at:
            continue
        if (manner & PAST_DOOMED and is_doomed(mark)) or (manner & SPARED_ONLY and mark.prize >= 0):
            continue
        frame, start_y, closing = first, y - correction * mark.rides, abs(vy) + mark.climb + 1
        gone = min(mark.doom + 1, mark.end) if manner & UNTIL_DOOM and is_doomed(mark) else mark.end
        while frame < min(end, gone):
            below = start_y + vy * (frame - first) - mark.y[frame]
            gap = abs(below) - mark.half_height
            if gap >= 0:
                if below * vy > 0 and abs(vy) >= mark.climb:
                    break
                frame += max(gap // closing, 0) + 1
            elif abs(x + vx * (frame - first) - mark.x[frame]) < half_width:
                hit, end = number, frame
            else:
                frame += 1
    return hit, end


@step
def last_frame_of(gun: ShipGun, ray: Ray, frame: int, width: int, height: int) -> int:
    """In which a shot, at the ray's start in `frame`, is still in the field and within reach."""
    x, y, vx, vy = ray
    frames = LAST_FRAME
    if vy:
        frames = min(frames, (y if vy < 0 else height - y) // abs(vy))
    if vx:
        frames = min(frames, (x if vx < 0 else width - x) // abs(vx))
    if gun.reach:
        frames = min(frames, gun.reach // max(gun.speed, 1))
    return min(frame + max(frames, 0), LAST_FRAME)
