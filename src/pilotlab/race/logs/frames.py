"""A bag's `/tf`: where each frame is in each other, at any time."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from pilotlab.race.logs.clock import Clock
from pilotlab.race.logs.contents import Contents, Source
from pilotlab.race.record.car_log import Floats

MAP_FRAMES = ("map", "world")
BASE_FRAMES = ("base_link", "base_footprint", "base")

Link = tuple[Source, bool]  # a transform, and whether it is followed from parent to child


class Placement(NamedTuple):
    """Of one frame in another, at several times."""

    points: Floats
    turns: Rotation

    def then(self, inner: "Placement") -> "Placement":
        return Placement(self.points + self.turns.apply(inner.points), self.turns * inner.turns)

    def inverse(self) -> "Placement":
        back = self.turns.inv()
        return Placement(-back.apply(self.points), back)

    def headings_rad(self) -> Floats:
        ahead = self.turns.apply([1.0, 0.0, 0.0])
        headings: Floats = np.arctan2(ahead[:, 1], ahead[:, 0])
        return headings


def placement(values: Floats) -> Placement:
    """From rows of a position and a quaternion."""
    return Placement(values[:, :3], Rotation.from_quat(values[:, 3:]))


def named(frames: Iterable[str], names: tuple[str, ...]) -> list[str]:
    """Those that have one of the names, in any namespace; in the order of the names."""
    return [f for name in names for f in frames if f.rpartition("/")[2].lower() == name]


def is_static(source: Source) -> bool:
    return source.topic.endswith("_static")


class Frames:
    """A graph and not a tree: a particle filter often gives the lidar a second parent."""

    def __init__(self, contents: Contents) -> None:
        self._tables = contents.tables
        self.links: dict[str, list[tuple[str, Link]]] = {}
        for source in sorted(contents.of("transform"), key=lambda each: not is_static(each)):
            self.links.setdefault(source.frame, []).append((source.child, (source, True)))
            self.links.setdefault(source.child, []).append((source.frame, (source, False)))

    def paths_from(self, start: str) -> dict[str, list[Link]]:
        """The shortest way to each frame that can be reached, nearest first."""
        paths: dict[str, list[Link]] = {start: []}
        pending = deque([start])
        while pending:
            frame = pending.popleft()
            for other, link in self.links.get(frame, ()):
                if other not in paths:
                    paths[other] = [*paths[frame], link]
                    pending.append(other)
        return paths

    def nearest(self, start: str, names: tuple[str, ...]) -> str | None:
        return next(iter(named(self.paths_from(start), names)), None)

    def root(self, frame: str) -> str:
        paths = self.paths_from(frame).items()
        return [other for other, path in paths if not any(down for _, down in path)][-1]

    def placed(self, inner: str, outer: str, times_s: Floats, clock: Clock) -> Placement:
        """Between two transforms it interpolates, as ROS does; beyond them the nearest holds."""
        whole = Placement(np.zeros((len(times_s), 3)), Rotation.identity(len(times_s)))
        for source, down in self.paths_from(outer)[inner]:
            rows = self._tables[source].rows()
            own_s, rows = clock.in_order(rows[-1:] if is_static(source) else rows)
            values = rows[:, 2:]
            # A quaternion and its negative are the same turn; take the one nearer to the last.
            agreement = np.sum(values[1:, 3:] * values[:-1, 3:], axis=1)
            values[1:, 3:] *= np.cumprod(np.where(agreement < 0, -1, 1))[:, None]
            step = placement(np.column_stack([np.interp(times_s, own_s, v) for v in values.T]))
            whole = whole.then(step if down else step.inverse())
        return whole
