"""The sources of poses that a bag offers, and the path of the body's centre by one of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.race.logs.clock import Clock
from pilotlab.race.logs.contents import ARRIVAL, Contents, Source
from pilotlab.race.logs.frames import BASE_FRAMES, MAP_FRAMES, Frames, is_static, named, placement
from pilotlab.race.logs.locate import locate
from pilotlab.race.logs.motion import find_motion
from pilotlab.race.record.car_log import Floats
from pilotlab.race.record.readings import Break
from pilotlab.race.track.model import MAX_EXTENT_M, Track

_DENSE_SHARE = 0.2  # of the densest source's messages
_MOST = 0.8  # of the drive
_PROBES = 200  # poses by which a source is judged
_STRIDE_S, _STRIDE_M = 0.25, 0.15  # a step this long shows the way that the car goes
_AIM = re.compile("goal|target|look_?ahead|waypoint|setpoint|carrot|desired", re.IGNORECASE)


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


def pose_sources(contents: Contents, frames: Frames, road: Track | None) -> list[PoseSource]:
    """The likeliest first."""
    found = []
    for source in contents.of("pose"):
        frame = frames.nearest(source.frame, MAP_FRAMES) or source.frame
        base = frames.nearest(source.child, BASE_FRAMES) or source.child
        if not all(_is_fixed(contents, link) for link, _ in frames.paths_from(source.child)[base]):
            base = source.child
        found.append(PoseSource(source.topic, source, frame, base, contents.tables[source].count))
    ends = [name for name, links in frames.links.items() if not any(down for _, (_, down) in links)]
    ends = [name for name in ends if not named([name], ("odom",))]  # a correction, and no car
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
    spans_s = {each: np.ptp(contents.tables[each.timing].rows()[:, ARRIVAL]) for each in found}
    dense = [each for each in found if moves[each] and each.messages >= _DENSE_SHARE * densest]
    longest_s = max((spans_s[each] for each in dense), default=0)

    def merit(each: PoseSource) -> tuple[int, ...]:
        is_topic = each.timing.kind == "pose"
        # A goal is on the map too, but it comes only now and then.
        locates = each.on_map and each.messages >= _DENSE_SHARE**3 * densest
        is_direct = is_topic and each.frame == each.timing.frame
        corrections = frames.paths_from(each.timing.frame)[each.frame]
        drifts = "odom" in each.timing.frame.lower() and all(
            _is_fixed(contents, link) for link, _ in corrections
        )
        own = moves[each], not (is_rival(each.name) or _AIM.search(each.name))
        on_road, faces = _evidence(each, contents, frames, road)
        lasts = bool(spans_s[each] >= _MOST * longest_s)
        sound = locates, on_road, each in dense, lasts, faces, not drifts
        is_known = bool(each.base)  # which point of the car it is
        return *own, *sound, is_known, is_direct, is_topic, each.messages

    best: dict[str, PoseSource] = {}
    for each in sorted(found, key=merit, reverse=True):
        best.setdefault(each.name, each)
    return list(best.values())


def _evidence(
    source: PoseSource, contents: Contents, frames: Frames, road: Track | None
) -> tuple[bool, bool]:
    """Whether it drives mostly on the road, and whether it faces the way that it goes."""
    rows = contents.tables[source.timing].rows()
    clock = Clock(rows)
    times_s, rows = clock.in_order(rows)
    ends = _strides(times_s)
    probes = np.unique(ends)
    points, headings = centre_path(source, times_s[probes], rows[probes], frames, clock, 0)
    firsts, lasts = points[np.searchsorted(probes, ends)]
    driven = firsts[np.hypot(*(lasts - firsts).T) > _STRIDE_M]  # a car may park off the road
    on_road = False
    if road and len(driven):
        local = np.clip(driven - road.origin, -MAX_EXTENT_M, MAX_EXTENT_M)
        on_road = bool(locate(road, local).on_road.mean() >= _MOST)
    return on_road, faces_its_way(times_s[probes], points, headings)


def _strides(times_s: Floats) -> NDArray[np.intp]:
    """The first samples of some short steps, and their last ones."""
    firsts = np.arange(0, len(times_s), -(-len(times_s) // _PROBES))
    lasts = np.searchsorted(times_s, times_s[firsts] + _STRIDE_S).clip(max=len(times_s) - 1)
    return np.array([firsts, lasts])


def faces_its_way(times_s: Floats, points: Floats, headings: Floats) -> bool:
    """Not so a planner's aim, a position without a heading, or a marker that is mounted askew."""
    ends = _strides(times_s)
    steps = (points[ends[1]] - points[ends[0]]) @ [1, 1j]
    askew = np.angle(steps * np.exp(-1j * headings[ends]).sum(axis=0))
    is_near = times_s[ends[1]] - times_s[ends[0]] < 5 * _STRIDE_S
    askew = askew[is_near & (abs(steps) > _STRIDE_M)]
    return len(askew) < 10 or bool(np.median(abs(askew)) < np.pi / 6)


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


def silences(
    source: PoseSource, contents: Contents, frames: Frames, clock: Clock, times_s: Floats
) -> Iterator[tuple[Source, float, float]]:
    """Each changing transform on the poses' way to the map, and its longest pause in their time."""
    inner = source.base if source.timing.kind == "transform" else source.timing.frame
    for link, _ in frames.paths_from(source.frame)[inner]:
        if link != source.timing and not _is_fixed(contents, link):
            own_s = clock.in_order(contents.tables[link].rows())[0]
            edges_s = np.r_[times_s[0], own_s.clip(times_s[0], times_s[-1]), times_s[-1]]
            longest = np.diff(edges_s).argmax()
            yield link, edges_s[longest] - times_s[0], edges_s[longest + 1] - times_s[0]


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
