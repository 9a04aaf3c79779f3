"""A scene made ready for tracing, and single rays through it."""

import math
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.film.camera import CameraPath, Floats, across, unit
from pilotlab.film.checks import as_rays, rgb
from pilotlab.film.medium import build_medium, field_reach, set_bound, steps_across_grids
from pilotlab.film.scene import Haze, Scene
from pilotlab.film.scene_file import load_scene
from pilotlab.film.solids import Solids
from pilotlab.film.trace.beam import SIGHTS
from pilotlab.film.trace.bvh import MAX_DEPTH
from pilotlab.film.trace.geometry import PENDING, Geometry
from pilotlab.film.trace.ray import BAD_INDEX
from pilotlab.film.trace.shading import LOOK
from pilotlab.film.trace.subtiles import (
    SUBTILE,
    TALLY,
    Arrays,
    World,
    trace_subtiles,
)
from pilotlab.film.trace.vectors import Table
from pilotlab.film.trace.view import GIVEN_RAYS, PARALLEL, PERSPECTIVE, VIEW

BOUND_OVER_REACH = 1000.0
SHAPES_FOR_BEAMS = 64  # among fewer, a single ray finds its way as quickly

# One pixel's entry in each of `Arrays`.
_ENTRIES = [np.dtype(entry) for entry in ("3u1", "i4", "u1", "f8", "3f8", "3f8", "3f8", "f8")]
BYTES_PER_RAY = sum(entry.itemsize for entry in _ENTRIES)


class Stage:
    """A scene that is checked and made ready once, for any number of frames or single rays."""

    def __init__(self, scene: Scene | StrPath) -> None:
        self.scene = scene = load_scene(scene)
        self.path = CameraPath(scene.camera)
        self.medium = build_medium(scene)
        self._solids = Solids(scene.objects)
        self._look = _look(scene)
        pixels = np.zeros((0, 0, 3)) if scene.sky.pixels is None else scene.sky.pixels
        self._environment = np.array(pixels, np.uint8, order="C")
        reach = max(self.path.reach(), self._solids.reach, field_reach(self.medium))
        self.bound = scene.trace.bound or BOUND_OVER_REACH * (reach or 1.0)
        if self.bound <= self.path.reach():
            cause = f"must be more than {self.path.reach():g}, to hold the camera"
            raise InputError(cause, place="trace.bound")
        set_bound(self.medium, self.bound)
        last_frame = max(self.path.last_frame, self._solids.last_frame)
        self.frames = scene.film.frames or last_frame + 1

    def __repr__(self) -> str:
        return f"<Stage of {self.scene!r}>"

    def world(self, frame: int) -> World:
        """Everything that the tracer reads for one frame, on one thread."""
        scene, film, pose = self.scene, self.scene.film, self.path.pose(frame)
        view = np.zeros(1, VIEW)
        view[0] = (
            PARALLEL if self.path.parallel else PERSPECTIVE,
            *pose[:4],
            pose.height / film.height,
            (film.width / 2, film.height / 2),
            film.stride,
            1 if film.edge_contrast else film.antialias,
            scene.trace.max_steps + steps_across_grids(self.medium),
        )
        medium = self.medium._replace(fields=self.medium.fields.copy())
        for index, field in enumerate(scene.fields):
            if isinstance(field, Haze):
                medium.fields["phase"][index] = field.ripple_hz * frame / film.fps
        nodes, shapes, root, object_root = self._solids.at(frame)
        geometry = Geometry(nodes, shapes, _new_stack(), root, object_root)
        looks = self._solids.materials, self._solids.paints, self._look, self._environment
        unused = np.zeros((0, 0, 6)), np.zeros((0, 0), np.uint8), np.zeros((0, 0), np.float32)
        samples = 1 + film.antialias**2 if len(shapes) >= SHAPES_FOR_BEAMS else 0
        return World(medium, geometry, *looks, view, *unused, np.zeros(samples, SIGHTS))

    def world_of_rays(self, given: Floats, frame: int = 0) -> World:
        """The same, with an origin and a direction [row, column, 6] in place of the camera."""
        world = self.world(frame)._replace(given=given)
        world.camera["projection"], world.camera["antialias"] = GIVEN_RAYS, 1
        return world

    def trace_rays(self, origins: ArrayLike, directions: ArrayLike, frame: int = 0) -> Arrays:
        """Follow any rays. Each array of the result has one entry for each of them."""
        ends = as_rays(origins, directions)
        given = np.concatenate(ends, axis=-1).reshape(-1, 6).copy()
        if np.einsum("ij,ij->i", given[:, :3], given[:, :3]).max(initial=0) >= self.bound**2:
            raise InputError(f"origins must lie within the scene's bound of {self.bound:g}")
        world = self.world_of_rays(given[None], frame)
        out, subtiles = new_arrays(1, len(given)), np.array([(0, 1, 0, len(given))], SUBTILE)
        tallies = np.zeros(1, TALLY)
        trace_subtiles(world, subtiles, np.zeros(1, np.int64), out, tallies)
        check_indices(out, tallies)
        return Arrays._make(array.reshape(ends[0].shape[:-1] + array.shape[2:]) for array in out)


def for_another_thread(world: World) -> World:
    geometry = world.geometry._replace(stack=_new_stack())
    return world._replace(geometry=geometry, sights=world.sights.copy())


def new_arrays(rows: int, columns: int) -> Arrays:
    """Parts of one block, which is large enough to get the system's large pages."""
    count = rows * columns
    sizes = [count * dtype.itemsize for dtype in _ENTRIES]
    starts = [0, *accumulate(-(-size // 64) * 64 for size in sizes)]
    block = np.zeros(starts[-1], np.uint8)
    return Arrays._make(
        np.ndarray((rows, columns), dtype, block, start)
        for dtype, start in zip(_ENTRIES, starts, strict=False)
    )


def check_indices(arrays: Arrays, tallies: Table) -> None:
    if tallies["bad_index"].any():
        at = ", ".join(f"{value:.4g}" for value in arrays.position[arrays.status == BAD_INDEX][0])
        raise InputError(f"the fields add up to an index that is not positive at ({at})")


def _new_stack() -> Table:
    return np.zeros(MAX_DEPTH + 8, PENDING)  # joining trees adds a few levels


def _look(scene: Scene) -> Table:
    look, sky, up = np.zeros(1, LOOK), scene.sky, unit(scene.camera.up)
    east, south = across(up)
    look["axes"] = (east, up, south)
    for key in ("zenith", "horizon", "nadir"):
        look[key] = (np.array(rgb(getattr(sky, key))) / 255) ** 2
    look["stars"], look["fog"] = sky.stars, 1 / sky.visibility if sky.visibility else 0
    look["sun"], look["ambient"] = unit(scene.light.towards), scene.light.ambient
    look["shadows"], look["knife_open"] = scene.light.shadows, 1
    if knife := scene.knife:
        angle, gain = math.radians(knife.angle_deg), 0.5 / knife.full_scale_rad
        look["knife"] = (gain * math.cos(angle), gain * math.sin(angle))
        look["knife_open"] = 1 - knife.cutoff
    return look
