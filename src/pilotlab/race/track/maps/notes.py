"""What a user is told about a map: why it gave no track, or what to know about the one it gave."""

from collections.abc import Iterator, Sequence

import numpy as np

from pilotlab.core.wording import counted
from pilotlab.race.track.finding import Finding
from pilotlab.race.track.maps.grid import Grid
from pilotlab.race.track.maps.loop import Gap
from pilotlab.race.track.maps.search import Road
from pilotlab.race.track.maps.sight import SIGHT_M
from pilotlab.race.track.measure import describe_start
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.track.sections import Floats, norms, steps

_LISTED = 3
_CAR_WIDTH_M = 0.31  # of the f1tenth
_TIGHT_M = 0.5
_USUAL_SHARE = 0.7
_MARK_IT = "Draw the missing wall with `wall=`, or name places on the lap with `via=`"


def fault(road: Road, remedy: tuple[float, Road] | None, grid: Grid) -> tuple[str, Floats]:
    """The message, and the pixels to mark as leaks."""
    leaks = road.loop.leaks if road.loop else []
    if remedy:
        gap_m, mended = remedy
        seals = _gaps(mended.seals.astype(float))
        # The narrowest seals mostly tie crumbs to a ragged wall.
        least = max((seal.width for seal in seals), default=0) / 2
        leaks = [seal for seal in seals if seal.width >= least] or leaks
        cause = f"a wall leaks: {_listed(leaks, grid)}. `close_gaps={gap_m:g}` gives a closed loop"
        if road.loop is None:
            cause = f"has no closed loop, unless {cause}"
    elif road.loop and not road.loop.reaches_edge:
        cause = f"a wall leaks: {_listed(leaks, grid)}. {_MARK_IT}"
    elif road.loop:
        cause = (
            "has no closed loop: a wall leaks, and the free space runs out to the picture's edge. "
            + _MARK_IT
        )
    else:
        cause = (
            "has no closed loop: no free space goes round an infield. Look for a wall or unknown "
            "grey across the road, or a missing inner wall, which `wall=` draws. For an open road, "
            "give `start=` and `finish=`"
        )
    if not remedy and len(road.seals):
        cause += ". A `close_gaps=` as wide as the road seals the road too"
    return cause, np.reshape([leak.middle for leak in leaks], (-1, 2))


def doubt(road: Road, grid: Grid) -> str:
    assert road.loop
    middles = road.loop.rungs.mean(axis=1)
    x_m, y_m = grid.metres(middles[len(middles) // 2]).round(2) + 0.0
    return (
        f"the only lap that was found, {norms(steps(middles)).sum() * grid.pixel_m:.0f} m long, "
        f"leaves out {1 - road.share:.0%} of the free space. If it is the one you mean, add "
        f'`via="{x_m:.2f},{y_m:.2f}"`, which is on it. If not, look for a wall or unknown grey '
        "across the road, or name places on your lap with `via=`"
    )


def remarks(
    finding: Finding, track: Track, road: Road, grid: Grid, options: MapOptions
) -> Iterator[str]:
    loop = road.loop
    assert loop
    yield from grid.notes
    start = np.add((track.start.x_m, track.start.y_m), track.origin)
    moved = options.start is None and start.any() and not (road.is_open and options.reverse)
    why = " A car cannot start at (0, 0); `start=` chooses another place." if moved else ""
    yield f"Starts at {describe_start(track)}.{why}"
    if road.is_open and not options.finish:
        yield "The map has no loop, so it is an open road to its far end, or to a `finish=`."
    if road.is_cut:
        yield (
            f"Side ways are closed where a car on the road no longer sees into them, at most "
            f"{SIGHT_M:g} m away. `wall=` draws a barrier that really stands there."
        )
    if finding.seals:
        seals = _gaps(grid.pixels(np.reshape(finding.seals, (-1, 2, 2))))
        yield f"Sealed {_listed(seals, grid)}."
    if finding.specks:
        yield f"Cleared {counted(len(finding.specks), 'speck')}."
    if obstacles := sum(len(piece.obstacles) for piece in track.pieces):
        hint = "" if options.despeckle else "; `despeckle=True` clears those that are specks"
        yield f"The road has {counted(obstacles, 'obstacle')}{hint}."
    if doors := [door for door in loop.doors if door.width * grid.pixel_m > _CAR_WIDTH_M]:
        yield f"A car can leave the road by {_listed(doors, grid)}; `close_gaps=` seals gaps."
    for fork in loop.forks:
        yield f"The road forks at {grid.place(fork.middle)}; the lap takes the short way."
    if loop.share < _USUAL_SHARE and not (road.is_cut or road.is_open):
        yield f"The lap leaves out {1 - loop.share:.0%} of the free space that joins the road."
    if (width_m := loop.narrowest.width * grid.pixel_m) < _TIGHT_M:
        yield (
            f"The way is only {width_m:.2f} m wide at {grid.place(loop.narrowest.middle)}, "
            "where a car may not pass."
        )


def _gaps(ends: Floats) -> list[Gap]:
    return list(map(Gap, ends.mean(axis=1), (norms(ends[:, 1] - ends[:, 0]) - 1).tolist()))


def _listed(gaps: Sequence[Gap], grid: Grid) -> str:
    widest = sorted(gaps, key=lambda gap: -gap.width)[:_LISTED]
    places = [f"{gap.width * grid.pixel_m:.2f} m at {grid.place(gap.middle)}" for gap in widest]
    if len(gaps) == 1:
        return f"a gap of {places[0]}"
    return (
        f"{len(gaps):,} gaps, {'of' if len(gaps) <= _LISTED else 'the widest'} {', '.join(places)}"
    )
