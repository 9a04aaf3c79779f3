"""Which offscreen bodies may come near the field, and reuse `bounds`, to rule them out early."""

from pilotlab.kernel.jit import step
from pilotlab.shmup.pilot.prediction.track import Extent, Track
from pilotlab.shmup.rules.fixed import ONE
from pilotlab.shmup.rules.observation import Body, Setup

SAMPLE_INTERVAL = 4  # frames
MARGIN = 48 * ONE

_INT32_MAX = 2**31 - 1


@step
def is_in_view(setup: Setup, body: Body) -> bool:
    return _overlaps_field(setup, body, body.x, body.y, body.x, body.y, 0)


@step
def sample_approaches(setup: Setup, body: Body, track: Track) -> bool:
    """The test that decides, in every mode."""
    frame = 0
    while frame < track.length:
        x, y = track.x[frame], track.y[frame]
        if _overlaps_field(setup, body, x, y, x, y, MARGIN):
            return True
        frame += SAMPLE_INTERVAL
    return False


@step
def could_approach(setup: Setup, body: Body, extent: Extent, scroll: int) -> bool:
    """False only where no sample would pass. The map may carry the extent down by `scroll`."""
    max_y = extent.max_y + scroll
    if max_y > _INT32_MAX:  # the track may wrap round
        return True
    return _overlaps_field(setup, body, extent.min_x, extent.min_y, extent.max_x, max_y, MARGIN)


@step
def measure(track: Track) -> None:
    min_x = max_x = track.x[0]
    min_y = max_y = track.y[0]
    for frame in range(track.length):
        min_x, max_x = min(min_x, track.x[frame]), max(max_x, track.x[frame])
        min_y, max_y = min(min_y, track.y[frame]), max(max_y, track.y[frame])
    extent = track.extent
    extent.min_x, extent.min_y, extent.max_x, extent.max_y = min_x, min_y, max_x, max_y


@step
def widen(extent: Extent, ahead: Extent, body: Body) -> None:
    """A follower only ever stands where it is now, or where the link ahead of it stands."""
    extent.min_x, extent.max_x = min(ahead.min_x, body.x), max(ahead.max_x, body.x)
    extent.min_y, extent.max_y = min(ahead.min_y, body.y), max(ahead.max_y, body.y)


@step
def _overlaps_field(
    setup: Setup, body: Body, min_x: int, min_y: int, max_x: int, max_y: int, margin: int
) -> bool:
    return (
        max_x + body.right >= -margin
        and min_x + body.left <= setup.width + margin
        and max_y + body.bottom >= -margin
        and min_y + body.top <= setup.height + margin
    )
