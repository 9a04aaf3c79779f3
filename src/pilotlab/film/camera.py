"""Where the camera is at each frame."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pilotlab.core.errors import InputError
from pilotlab.film.scene import Camera, Keyframe

Floats = NDArray[np.float64]

DEFAULT_FOV_DEG = 70.0


class Pose(NamedTuple):
    position: Floats
    forward: Floats
    right: Floats
    up: Floats
    height: float  # of the picture: at distance 1, or anywhere for parallel rays


def unit(vector: ArrayLike) -> Floats:
    values = np.asarray(vector, float)
    return np.asarray(values / math.hypot(*values))


def across(axis: ArrayLike) -> Floats:
    """Two unit vectors at right angles to the axis and each other: x and z for the axis y."""
    axis = unit(axis)
    first = np.array([1.0, 0.0, 0.0] if abs(axis[0]) < 0.9 else [0.0, 1.0, 0.0])
    first = unit(first - first @ axis * axis)
    return np.array([first, _cross(first, axis)])


def rotation(axis: ArrayLike, angle_deg: float) -> Floats:
    """The matrix that turns anticlockwise about an axis, seen from its tip."""
    x, y, z = unit(axis)
    turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    angle = math.radians(angle_deg)
    return np.asarray(np.eye(3) + math.sin(angle) * turn + (1 - math.cos(angle)) * turn @ turn)


class CameraPath:
    """The camera glides in straight lines between keyframes, and waits before a cut."""

    def __init__(self, camera: Camera) -> None:
        self.parallel = camera.ortho_height is not None
        self._camera = camera
        self._frames = [0, *(key.frame for key in camera.keyframes)]
        self.cuts = frozenset(key.frame for key in camera.keyframes if key.cut)
        self.last_frame = self._frames[-1]
        lens = camera.ortho_height or camera.fov_deg or DEFAULT_FOV_DEG
        keys = [(camera.position, camera.look_at, camera.up, (lens, 0.0, 0.0))]
        for key in camera.keyframes:
            position, look_at, up, _ = keys[-1]
            lens = key.ortho_height or key.fov_deg or lens
            given = (key.position or position, key.look_at or look_at, key.up or up)
            keys.append((*given, (lens, 0.0, 0.0)))
        self._keys = np.array(keys, float)

    def check(self) -> None:
        lenses: tuple[Camera | Keyframe, ...] = (self._camera, *self._camera.keyframes)
        if any(key.fov_deg if self.parallel else key.ortho_height for key in lenses):
            raise InputError("give fov_deg or ortho_height, not both", place="camera")
        for frame in self._frames:
            self.pose(frame)

    def reach(self) -> float:
        """No ray starts farther from the origin than this, for a square picture."""
        position, look_at = self._keys[:, 0], self._keys[:, 1]
        distances = np.linalg.norm(position, axis=1)
        if self._camera.orbit_deg:
            distances = np.linalg.norm(look_at, axis=1) + np.linalg.norm(position - look_at, axis=1)
        return float(distances.max() + self.parallel * self._keys[:, 3, 0].max())

    def pose(self, frame: int) -> Pose:
        index = bisect_right(self._frames, frame) - 1
        key = self._keys[index]
        if index + 1 < len(self._frames) and self._frames[index + 1] not in self.cuts:
            share = (frame - self._frames[index]) / (self._frames[index + 1] - self._frames[index])
            key = key + share * (self._keys[index + 1] - key)
        position, look_at, up, (lens, _, _) = key
        forward = look_at - position
        if not forward.any():
            raise InputError(f"at frame {frame}, position and look_at are the same", place="camera")
        if math.hypot(*_cross(unit(forward), up)) <= 1e-9 * math.hypot(*up):
            cause = f"at frame {frame} it looks straight along up; give another up"
            raise InputError(cause, place="camera")
        if frame and self._camera.orbit_deg:
            forward = rotation(up, frame * self._camera.orbit_deg) @ forward
            position = look_at - forward
        forward = unit(forward)
        right = unit(_cross(forward, up))
        height = lens if self.parallel else 2 * math.tan(math.radians(lens) / 2)
        return Pose(position, forward, right, _cross(right, forward), height)


def _cross(a: Floats, b: Floats) -> Floats:
    """`np.cross` is ten times slower, and a film may have a keyframe for every frame."""
    (x, y, z), (u, v, w) = a.tolist(), b.tolist()
    return np.array([y * w - z * v, z * u - x * w, x * v - y * u])
