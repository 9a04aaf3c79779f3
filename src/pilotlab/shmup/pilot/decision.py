"""What a decision says, and the work that it took."""

from enum import IntEnum
from typing import Annotated

from pilotlab.kernel.structs import Table, Wide

FRAMES = 128  # room for the frames of a forecast, the present one included
CRUSH = -1  # in place of a body's id


class DecisionStage(IntEnum):
    RETAINED = 0  # the plan from the frame before
    SEARCH = 1
    COMBAT = 2  # found once the search also counted on what the ship destroys
    EVASION = 3  # nothing was safe, and this does the least harm


class Mission(IntEnum):
    TRAVEL = 0
    COLLECT = 1
    TURRET = 2
    BREACH = 3
    BOSS = 4
    SHOP = 5
    HUNT = 6  # this and the rest only in an outside game
    REFILL = 7
    STALL = 8  # an attack has done no good, and something else is being tried
    PROBE = 9  # trial moves, to learn the ship's handling


class Verdict:
    """What validation found of one maneuver."""

    cost: Wide
    verified: int  # no contact, and no crush
    contact_frame: int  # frames from now to the first; 0 for none
    contact_id: int  # the body, or the one that is yet to fire the shot; CRUSH; 0 for none
    damage: int
    clearance: int  # the least, up to the comfort distance
    tightest_frame: int
    stranded: int  # it ends in a dead end, or too low to get round the next wall
    destroyed: int  # bodies
    tiles_broken: int
    collected: int


class Maneuver:
    verdict: Verdict
    inputs: Annotated[Table[int], FRAMES]  # the first acts in the next frame


class Decision:
    """The same in every prediction mode."""

    command: int
    stage: int
    mission: int
    target: int  # an id; 0 for none
    maneuvers: int  # validated
    frames: int  # of the maneuver; the arrays hold zeros beyond
    maneuver: Maneuver
    path_x: Annotated[Table[int], FRAMES]  # the ship after each of its inputs
    path_y: Annotated[Table[int], FRAMES]


class Work:
    """Counts for one decision. They depend on the mode, and on what the caches hold."""

    prediction_reuse: int
    formation_roots: int
    formation_tracks: int
    formation_bound_rejections: int
    script_rebuilds: int
    script_computed_frames: int
    script_reused_frames: int
    increment_hits: int
    independent_clearance_hits: int
    group_queries: int
    navigation_row_builds: int
    navigation_row_hits: int
    simulated_frames: int


class Settings:
    """A PlannerConfig, as kernels read it."""

    motion: int
    attack: int
    terrain: int
    shapes: int
    history: int
    formations: int
    bounds: int
    tapes: int
    increments: int
    clearance: int
    horizon: int
    patience: int
    min_maneuvers: int
    budget: int
    hold_frames: int
    comfort: int
