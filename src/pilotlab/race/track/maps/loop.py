"""The widest way round a region of free pixels, and the leaks that make it doubtful.

The infield is the largest island. Every other island counts with the wall that it is nearest to,
directly or by way of others. The gaps from the inner wall to the outer are then the rungs of a
ladder that goes once round the road.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from pilotlab.race.track.maps.grid import Mask
from pilotlab.race.track.maps.mesh import (
    Indices,
    Mesh,
    extents,
    label_blocked,
    points_of,
    triangulate,
    wall_pixels,
)
from pilotlab.race.track.sections import Floats, norms, steps

_OUTER = 0  # the label of the outer wall

# Lengths in road widths.
_LEAST_INFIELD = 0.5  # a smaller island is a pillar in a room
_SMALL_OBSTACLE = 1 / 3  # the middle of the road does not swerve for it
_SHORT_CUT = 3.0  # how much a way through a wall must save
_AT_GAP = 1.5
_FORK = 0.75  # a short cut this wide is road, not a leak
_OPEN_EDGE = 4.0  # of the picture's edge that the region may touch

_LEAST_LOOP_SHARE = 0.15  # of the region's area
_OPEN_EDGE_SHARE = 0.25  # of the lap
_ROOM_DOORS = 1.5  # a room is this much wider than its door; a bay is not
_ROOM_M = 0.6
_HOLLOW_SHARE = 0.25  # of the inner wall's pixels, when it is seen from behind
_NESTED_SHARE = 0.55  # more than a wall's far side alone could be

# What makes the way round one block of a building a corridor. Lengths are in its widths.
_BLOCKS_TRIED = 12
_OTHER_WALL = 1.5  # an island this long is the corridor's other wall, if it stands apart
_APART = 0.5
_EVEN = 2.5  # the wider quarter of the corridor over the narrower
_DOOR_M = 0.8  # it may be this narrow, however wide it is elsewhere
_INDOORS = 3.0  # wider free space is outside the building


class Gap(NamedTuple):
    middle: Floats
    width: float


class Loop(NamedTuple):
    """In pixels. Rungs are in clockwise order, each from the inner wall to the outer."""

    rungs: Indices  # (rungs, 2, 2), as if there were no small obstacles
    share: float  # of the region's area that lies between the rungs
    narrowest: Gap  # of the widest way round, with every obstacle
    doors: list[Gap]  # to side rooms
    forks: list[Gap]  # where the lap takes the shorter of two roads
    leaks: list[Gap]
    reaches_edge: bool  # of the picture
    # The rungs of each lap that passes one block on its other side, and is not much longer.
    bypasses: tuple[Indices, ...] = ()
    has_short_cut: bool = False  # one of those is much shorter

    @property
    def is_sound(self) -> bool:
        return not (self.leaks or self.reaches_edge)


class _Ladder(NamedTuple):
    triangles: Indices
    ends: Indices  # (rungs, 2): the inner and the outer point
    middles: Floats
    widths: Floats
    travelled: Floats  # to each rung, and last the whole lap

    @property
    def width(self) -> float:
        """The median along the lap."""
        return float(np.median(self.evenly(self.widths)))

    def evenly(self, values: Floats) -> Floats:
        """From one value for each rung to samples at even steps along the lap."""
        marks = np.linspace(0, self.travelled[-1], 200, endpoint=False)
        return np.asarray(np.interp(marks, self.travelled[:-1], values))


class _Islands(NamedTuple):
    """A tree of the islands, joined at their narrowest gaps and rooted in the outer wall."""

    labels: Indices  # of each point of the mesh
    infield: int
    order: list[int]  # parents first
    parents: list[int]
    gaps: dict[tuple[int, int], int]  # the mesh's gap between two labels, the lower first

    def inner_points(self, flipped: set[int]) -> Mask:
        is_inner = np.zeros(len(self.parents), bool)
        for island in self.order[1:]:
            changes = island == self.infield or island in flipped
            is_inner[island] = is_inner[self.parents[island]] != changes
        return is_inner[self.labels]


def find_loop(region: Mask, pixel_m: float) -> Loop | None:
    """None if the region, which must be connected, goes round nothing of any size."""
    pixels, labels, sizes = _walls(region)
    if len(sizes) < 2:
        return None
    mesh = triangulate(pixels)
    islands = _islands(mesh, np.append(labels, [_OUTER] * 4), 1 + int(sizes[1:].argmax()))
    is_inner = islands.inner_points(set())
    ladder = _ladder(mesh, is_inner)
    cuts = _short_cuts(mesh, islands, ladder)
    forks = {island: gap for island, gap in cuts.items() if gap.width >= _FORK * ladder.width}
    if forks:
        is_inner = islands.inner_points(set(forks))
        ladder = _ladder(mesh, is_inner)
    tightest = int(ladder.widths.argmin())

    kept = (sizes[labels] >= _SMALL_OBSTACLE * ladder.width) | np.isin(labels, (0, islands.infield))
    plain_mesh, plain = mesh, ladder
    if not kept.all():
        plain_mesh = triangulate(pixels[kept])
        plain = _ladder(plain_mesh, is_inner[np.append(kept, [True] * 4)])

    doors, leaks = _rooms(mesh, ladder, is_inner, _ROOM_M / pixel_m)
    leaks += [gap for island, gap in cuts.items() if island not in forks]
    on_edge = region[[1, -2]].sum() + region[:, [1, -2]].sum()
    reaches_edge = on_edge > min(_OPEN_EDGE * plain.width, _OPEN_EDGE_SHARE * plain.travelled[-1])
    share = float(plain_mesh.areas[plain.triangles].sum() / region.sum())
    goes_round = (
        np.ptp(mesh.points[is_inner], axis=0).max() >= _LEAST_INFIELD * plain.width
        and share >= _LEAST_LOOP_SHARE
    )
    if not (goes_round or leaks):
        return None
    others = [] if leaks else list(_bypasses(mesh, islands, set(forks), sizes, ladder, pixel_m))
    saved = [(ladder.travelled[-1] - other.travelled[-1]) / ladder.width for other in others]
    return Loop(
        rungs=plain_mesh.points[plain.ends],
        share=share,
        narrowest=Gap(ladder.middles[tightest], float(ladder.widths[tightest])),
        doors=doors,
        forks=list(forks.values()),
        leaks=leaks,
        reaches_edge=bool(reaches_edge),
        bypasses=tuple(mesh.points[other.ends] for other in others),
        has_short_cut=max(saved, default=0) > _SHORT_CUT,
    )


def corridor_loops(region: Mask, pixel_m: float) -> Iterator[Loop]:
    """For each large island that a corridor runs round, that corridor, whatever leads off it.

    Its share counts only the free space indoors.
    """
    pixels, labels, sizes = _walls(region)
    mesh, labels = triangulate(pixels), np.append(labels, [_OUTER] * 4)
    on_frame = ((mesh.points <= 0) | (mesh.points >= np.array(region.shape[::-1]) - 1)).any(axis=1)
    pairs = labels[mesh.ends]
    for block in 1 + np.argsort(-sizes[1:], kind="stable")[:_BLOCKS_TRIED]:
        width = _ladder(mesh, labels == block).width
        if sizes[block] < width:
            continue
        is_wall = sizes >= _OTHER_WALL * width
        is_wall[pairs[(pairs == block).any(axis=1) & (mesh.widths < _APART * width)]] = False
        is_wall[block] = False
        names, merged = np.unique(np.where(is_wall[labels], _OUTER, labels), return_inverse=True)
        islands = _islands(mesh, merged, int(np.searchsorted(names, block)))
        ladder = _ladder(mesh, islands.inner_points(set()))
        narrow, wide = np.quantile(ladder.evenly(ladder.widths), (0.25, 0.75))
        if (
            wide <= _EVEN * narrow
            and not shapely.LinearRing(ladder.middles).is_ccw  # which is inside the island
            and _is_open(ladder, pixel_m)
            and ladder.evenly(on_frame[ladder.ends[:, 1]].astype(float)).mean() < _OPEN_EDGE_SHARE
        ):
            rooms = mesh.rooms(mesh.widths > 0)
            indoors = (rooms == rooms[ladder.triangles[0]]) & ~on_frame[mesh.corners].any(axis=1)
            indoors[mesh.sides[mesh.widths > _INDOORS * ladder.width]] = False
            indoors[ladder.triangles] = True
            share = mesh.areas[ladder.triangles].sum() / mesh.areas[indoors].sum()
            yield loop_along(mesh.points[ladder.ends], region, False)._replace(share=float(share))


def loop_along(rungs: Indices, region: Mask, is_open: bool) -> Loop:
    """Rungs that were found some other way, each of which shares an end with the next."""
    across, ahead = rungs[:, 1] - rungs[:, 0], steps(rungs.sum(axis=1).astype(float))
    areas = np.abs(across[:, 0] * ahead[:, 1] - across[:, 1] * ahead[:, 0]) / 2
    widths = norms(across.astype(float)) - 1
    narrowest = Gap(rungs[widths.argmin()].mean(axis=0), float(widths.min()))
    share = float(areas[: len(areas) - is_open].sum() / region.sum())
    return Loop(rungs, share, narrowest, doors=[], forks=[], leaks=[], reaches_edge=False)


def _walls(region: Mask) -> tuple[Indices, Indices, Floats]:
    """The pixels that border the region, the island of each, and each island's size."""
    pixels = points_of(wall_pixels(region))
    labels = label_blocked(region)[0][pixels[:, 1], pixels[:, 0]].astype(np.intp) - 1
    return pixels, labels, extents(pixels, labels)


def _islands(mesh: Mesh, labels: Indices, infield: int) -> _Islands:
    pairs = np.sort(labels[mesh.ends], axis=1)
    between = np.flatnonzero(pairs[:, 0] != pairs[:, 1])
    distinct, first = np.unique(pairs[between], axis=0, return_index=True)
    gaps = dict(zip(map(tuple, distinct.tolist()), between[first].tolist(), strict=True))
    # Gaps are numbered from the narrowest. Tying the two walls first keeps all else from doing so.
    ranks = {pair: gap + 2 for pair, gap in gaps.items()} | {(_OUTER, infield): 1}
    shape = (int(labels.max()) + 1,) * 2
    tree = minimum_spanning_tree(coo_array((list(ranks.values()), np.array([*ranks]).T), shape))
    order, parents = breadth_first_order(tree, _OUTER, directed=False)
    return _Islands(labels, infield, order.tolist(), parents.tolist(), gaps)


def _ladder(mesh: Mesh, is_inner: Mask) -> _Ladder:
    inner = is_inner[mesh.corners]
    # Going clockwise, a triangle is left by the edge that runs from inner to outer.
    triangle, corner = np.nonzero(np.roll(inner, -1, axis=1) & ~np.roll(inner, -2, axis=1))
    ends = np.column_stack([mesh.corners[triangle, (corner + k) % 3] for k in (1, 2)])
    following = np.searchsorted(triangle, mesh.neighbours[triangle, corner]).tolist()
    unvisited = dict(enumerate(following))
    rounds = []
    for rung in np.lexsort(ends.T).tolist():
        walk = []
        while rung in unvisited:
            walk.append(rung)
            rung = unvisited.pop(rung)
        rounds.append(walk)
    order = max(rounds, key=len)
    inside, outside = mesh.points[ends[order]].astype(float).transpose(1, 0, 2)
    middles = (inside + outside) / 2
    travelled = np.cumsum(np.append(0, norms(steps(middles))))
    return _Ladder(triangle[order], ends[order], middles, norms(outside - inside) - 1, travelled)


def _gap(mesh: Mesh, gap: int) -> Gap:
    return Gap(mesh.points[mesh.ends[gap]].mean(axis=0), float(mesh.widths[gap]))


def _short_cuts(mesh: Mesh, islands: _Islands, ladder: _Ladder) -> dict[int, Gap]:
    """The islands that the lap goes round, only to come back to the gap that parts them off."""
    count, width, found = len(ladder.ends), ladder.width, {}
    for side, wall in enumerate((islands.infield, _OUTER)):
        touched = islands.labels[ladder.ends[:, side]]
        # Counted from a rung on the wall itself, an island's rungs do not wrap round.
        rungs = np.roll(np.arange(count), -int((touched == wall).argmax()))
        first, last = np.full(len(islands.parents), count), np.full(len(islands.parents), -1)
        np.minimum.at(first, touched[rungs], np.arange(count))
        np.maximum.at(last, touched[rungs], np.arange(count))
        for island in reversed(islands.order):
            if island in (_OUTER, islands.infield) or last[island] < 0:
                continue
            parent = islands.parents[island]
            first[parent] = min(first[parent], first[island])
            last[parent] = max(last[parent], last[island])
            gap = _gap(mesh, islands.gaps[min(parent, island), max(parent, island)])
            leave, rejoin = rungs[[first[island], last[island]]]
            around = (ladder.travelled[rejoin] - ladder.travelled[leave]) % ladder.travelled[-1]
            through = norms(ladder.middles[[leave, rejoin]] - gap.middle)
            if through.max() < _AT_GAP * width and around - through.sum() > _SHORT_CUT * width:
                found[island] = gap
    return found


def _bypasses(
    mesh: Mesh, islands: _Islands, flipped: set[int], sizes: Floats, lap: _Ladder, pixel_m: float
) -> Iterator[_Ladder]:
    for block in (1 + np.argsort(-sizes[1:], kind="stable")[:_BLOCKS_TRIED]).tolist():
        if block != islands.infield and sizes[block] >= _OTHER_WALL * lap.width:
            other = _ladder(mesh, islands.inner_points(flipped ^ {block}))
            longer = other.travelled[-1] - lap.travelled[-1]
            if longer < _SHORT_CUT * lap.width and _is_open(other, pixel_m):
                yield other


def _is_open(ladder: _Ladder, pixel_m: float) -> bool:
    return bool(ladder.widths.min() >= min(_APART * ladder.width, _DOOR_M / pixel_m))


def _rooms(
    mesh: Mesh, ladder: _Ladder, is_inner: Mask, least_width: float
) -> tuple[list[Gap], list[Gap]]:
    """The widest door of each side room; apart, those that lead behind the inner wall."""
    on_road = np.isin(mesh.sides, ladder.triangles)
    rooms = mesh.rooms(~(on_road[:, 0] | on_road[:, 1]))
    widest = np.zeros(rooms.max() + 1)
    np.maximum.at(widest, rooms[mesh.sides], mesh.widths[:, None])
    mouths = np.flatnonzero(on_road.sum(axis=1) == 1)
    behind = rooms[mesh.sides[mouths][~on_road[mouths]]]
    doors, leaks = [], []
    for room, mouth in dict(zip(behind.tolist(), mouths.tolist(), strict=True)).items():
        if widest[room] < least_width:
            continue
        within = (rooms[mesh.sides] == room).any(axis=1)
        share = is_inner[np.unique(mesh.ends[within])].sum() / is_inner.sum()
        is_room = widest[room] > _ROOM_DOORS * mesh.widths[mouth]
        if share > (_HOLLOW_SHARE if is_room else _NESTED_SHARE):
            leaks.append(_gap(mesh, mouth))
        elif is_room:
            doors.append(_gap(mesh, mouth))
    return doors, leaks
