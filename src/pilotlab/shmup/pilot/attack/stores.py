"""The ship's resource in the maneuver in hand."""

from typing import Annotated

from pilotlab.kernel.jit import step
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.prediction.clearance import Query, Scene
from pilotlab.shmup.rules.collision import box_gap
from pilotlab.shmup.rules.fixed import FRACTION_BITS, ONE
from pilotlab.shmup.rules.observation import Body, Kind, Setup

MAX_STORES = 16


class Stores:
    """The supplies and pickups that are needed."""

    count: int
    price: int  # of a whole tank
    lacking: int  # a share of one, after the maneuver so far
    lacking_now: int
    indexes: Annotated[Table[int], MAX_STORES]  # of bodies
    taken: Annotated[Table[int], MAX_STORES]


@step
def begin_refills(stores: Stores) -> None:
    stores.lacking = stores.lacking_now
    for number in range(stores.count):
        stores.taken[number] = False


@step
def refill(
    stores: Stores, scene: Scene, setup: Setup, bodies: Table[Body], frame: int, query: Query
) -> None:
    for number in range(stores.count):
        index = stores.indexes[number]
        track = scene.forecast.tracks[index]
        if stores.taken[number] or frame >= track.length or scene.destroyed[index]:
            continue
        x, y = query.x - track.x[frame], query.y - track.y[frame] - query.correction * track.rides
        if box_gap(bodies[index], x, y, setup.half_width, setup.half_height) < -ONE:
            stores.lacking = max(stores.lacking - scene.details[index].refill, 0)
            stores.taken[number] = bodies[index].kind != Kind.SUPPLY


@step
def lacking_cost(stores: Stores) -> int:
    return stores.lacking * stores.price >> FRACTION_BITS if stores.count else 0
