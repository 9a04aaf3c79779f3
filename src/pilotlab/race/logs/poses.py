"""The sources of poses that a bag offers, and the path of the body's centre by one of them."""

from typing import NamedTuple

import numpy as np

from pilotlab.race.logs.clock import Clock
from pilotlab.race.logs.contents import Contents, Source
from pilotlab.race.logs.frames import BASE_FRAMES, MAP_FRAMES, Frames, is_static, named, placement
from pilotlab.race.logs.motion import find_motion
from pilotlab.race.record.car_log import Floats
from pilotlab.race.record.readings import Break

_DENSE_SHARE = 0.2  # of the densest source's messages


class PoseSource(NamedTuple):
    name: str
    timing: Source  # whose messages give the times; from `/tf`, the busiest link on the way
    frame: str  # in which the poses end up
    base: str  # the car's frame, if it is known
    messages: int

    @property
    def on_map(self) -> bool:
        return bool(named([self.frame], MAP_FRAMES))


def is_rival(name: str) -> bool:
    """As the F1TENTH simulator calls the other car."""
    return "opp_" in name or "opponent" in name


def pose_sources(contents: Contents, frames: Frames) -> list[PoseSource]:
    """The likeliest first."""
    found = []
    for source in contents.of("pose"):
        frame = frames.nearest(source.frame, MAP_FRAMES) or source.frame
        base = frames.nearest(source.child, BASE_FRAMES) or source.child
        if not all(_is_fixed(contents, link) for link, _ in frames.paths_from(source.child)[base]):
            base = source.child
        found.append(PoseSource(source.topic, source, frame, base, contents.tables[source].count))
    ends = [name for name, links in frames.links.items() if not any(down for _, (_, down) in links)]
    for base in named(frames.links, BASE_FRAMES) or ends:
        frame = frames.nearest(base, MAP_FRAMES) or frames.root(base)
        moving = [
            link for link, _ in frames.paths_from(frame)[base] if not _is_fixed(contents, link)
        ]
        if moving:
            link = max(moving, key=lambda each: contents.tables[each].count)
            count = contents.tables[link].count
            found.append(PoseSource(f"{link.topic}:{base}", link, frame, base, count))
    moves = {each: not _is_fixed(contents, each.timing) for each in found}
    densest = max((each.messages for each in found if moves[each]), default=0)

    def merit(each: PoseSource) -> tuple[int, ...]:
        is_dense = each.messages >= _DENSE_SHARE * densest
        is_topic = each.timing.kind == "pose"
        # A goal is on the map too, but it comes only now and then.
        locates = each.on_map and each.messages >= _DENSE_SHARE**3 * densest
        is_direct = is_topic and each.frame == each.timing.frame
        corrections = frames.paths_from(each.timing.frame)[each.frame]
        drifts = "odom" in each.timing.frame.lower() and all(
            _is_fixed(contents, link) for link, _ in corrections
        )
        own = moves[each], not is_rival(each.name)
        is_known = bool(each.base)  # which point of the car it is
        return *own, locates, is_dense, not drifts, is_known, is_direct, is_topic, each.messages

    best: dict[str, PoseSource] = {}
    for each in sorted(found, key=merit, reverse=True):
        best.setdefault(each.name, each)
    return list(best.values())


def _is_fixed(contents: Contents, source: Source) -> bool:
    return is_static(source) or not np.ptp(contents.tables[source].rows()[:, 2:], axis=0).any()


def centre_path(
    source: PoseSource, times_s: Floats, rows: Floats, frames: Frames, clock: Clock, ahead_m: float
) -> tuple[Floats, Floats]:
    """The points and headings of the body's centre, which is `ahead_m` before the car's frame."""
    own = source.timing
    if own.kind == "transform":
        car = frames.placed(source.base, source.frame, times_s, clock)
    else:
        car = frames.placed(own.frame, source.frame, times_s, clock).then(placement(rows[:, 2:]))
        car = car.then(frames.placed(source.base, own.child, times_s, clock))
    headings = car.headings_rad()
    ahead = np.column_stack([np.cos(headings), np.sin(headings)])
    return car.points[:, :2] + ahead_m * ahead, headings


def find_breaks(times_s: Floats, points: Floats) -> tuple[Break, ...]:
    if len(times_s) < 2:
        return ()
    motion = find_motion(times_s, points)
    leaps_m = np.hypot(*np.diff(points - motion.unbroken, axis=0).T)
    sizes = np.where(motion.gaps, np.diff(times_s), leaps_m).round(3)
    return tuple(
        Break("gap" if motion.gaps[step] else "jump", step + 1, float(sizes[step]))
        for step in np.flatnonzero(motion.gaps | motion.jumps).tolist()
    )
