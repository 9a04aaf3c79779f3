"""A recorded drive as a film scene, seen from onboard or from behind."""

import math
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.film.checks import plain
from pilotlab.film.scene import (
    MAX_FRAMES,
    Camera,
    Film,
    Haze,
    Keyframe,
    Light,
    Placement,
    Scene,
    Trace,
)
from pilotlab.race.lab.draw import Body
from pilotlab.race.lab.recorded_traffic import bodies_at
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.sim.car import load_car
from pilotlab.race.track.model import MAX_EXTENT_M, Track
from pilotlab.runs.onboard.car import LENGTH_M, car_triangles
from pilotlab.runs.onboard.circuit import GRASS_M, Circuit
from pilotlab.runs.onboard.scenery import scenery, sky
from pilotlab.runs.onboard.shapes import Floats, mesh
from pilotlab.runs.onboard.traffic import traffic_meshes

UP = (0.0, 0.0, 1.0)
DEFAULT_SECONDS = 5.0

# For a full-size car: metres ahead of its middle and above the road, the dip, and the lens.
_MOUNTS = {"onboard": (0.45, 1.12, 5.0, 44.0), "chase": (-8.0, 2.1, 4.5, 36.0)}
_SWING_S = 0.5  # the chase camera turns with the mean heading over this time
_EDGE_CONTRAST = 20  # of 255: above the checks of the road and the grass, and the clouds' slopes


class Shot(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    view: Literal["onboard", "chase"] = "onboard"
    start_s: Annotated[float, Meta(ge=0, le=1e9)] = 0.0  # after the first sample
    # The length, as one of these. It ends at the last sample, if that is sooner.
    seconds: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    frames: Annotated[int, Meta(ge=1, le=MAX_FRAMES)] | None = None
    fps: Annotated[float, Meta(ge=0.1, le=240)] = 24.0
    # The drop of the index at the road. The default is many times a real road's, to be seen.
    haze: Annotated[float, Meta(ge=0, le=0.01)] = 1.3e-3

    def __post_init__(self) -> None:
        if self.seconds and self.frames:
            raise ValueError("give `seconds=` or `frames=`, not both")


def drive_scene(recording: RaceRecording | StrPath, **settings: Any) -> Scene:
    """Make a race recording into a `film.Scene`, which can be changed before it is rendered.

    The settings are `view`, `start_s`, `seconds` or `frames`, `fps` and `haze`. Lengths are metres
    from the track's origin, and z is up.
    """
    shot = convert(plain(settings), Shot)
    if not isinstance(recording, RaceRecording):
        recording = open_race(recording)
    log = recording.log
    if log.track is None:
        raise InputError("holds no track, so there is nothing to film", recording.name)
    usual = load_car(log.track.car)
    length_m, width_m = log.car_length_m or usual.length_m, log.car_width_m or usual.width_m
    scale = length_m / LENGTH_M
    drive = _Drive(recording, log.track)
    times_s = drive.frame_times_s(shot)
    poses = drive.poses(times_s)
    circuit = Circuit(log.track, scale)
    placements = tuple(
        Placement(frame=frame, position=(x, y, 0), rotate_deg=(0, 0, math.degrees(heading)))
        for frame, (x, y, heading) in enumerate(poses.tolist())
    )
    car = mesh(car_triangles(length_m, width_m), keyframes=placements)
    if shot.view == "chase":
        earlier = np.linspace(0, _SWING_S, 16)
        poses[:, 2] = np.mean([drive.poses(times_s - lag)[:, 2] for lag in earlier], axis=0)
    heading = log.track.start.heading_rad
    haze = Haze(
        strength=shot.haze, thickness=GRASS_M / 10 * scale, shimmer=0.4, ripple=4 * scale, up=UP
    )
    return Scene(
        name=f"{log.track.name[:180]}, {shot.view}",
        camera=_camera(poses, shot.view, scale),
        film=Film(fps=shot.fps, frames=len(times_s), antialias=2, edge_contrast=_EDGE_CONTRAST),
        trace=Trace(tolerance=1e-3),
        sky=sky(scale),
        light=Light(
            towards=(math.cos(heading + 2.4), math.sin(heading + 2.4), 1.15),
            ambient=0.55,
            shadows=True,
        ),
        fields=(haze,) if shot.haze else (),
        objects=(
            *circuit.objects(drive.pieces(times_s)),
            scenery(circuit.road, scale),
            *traffic_meshes([drive.traffic(time_s) for time_s in times_s]),
            car,
        ),
    )


def part_note(recording: RaceRecording, start_s: float) -> str | None:
    """A sentence for people, if the default length leaves some of the drive out."""
    times_s = np.array(recording.columns["time_s"], float)
    whole_s, end_s = times_s[-1] - times_s[0], start_s + DEFAULT_SECONDS
    if end_s >= whole_s:
        return None
    return (
        f"This films {start_s:g} to {end_s:g} s of a drive of {whole_s:.1f} s."
        " `start=` and `seconds=` choose another part."
    )


class _Drive:
    """The recorded samples. Between two, position and heading are blended."""

    def __init__(self, recording: RaceRecording, track: Track) -> None:
        self._name, columns = recording.name, recording.columns
        self._log, self._track = recording.log, track
        times_s, x, y, heading = (
            np.array(columns[name], float) for name in ("time_s", "x_m", "y_m", "heading_rad")
        )
        self._times_s = times_s - times_s[0]
        self._poses = (x - track.origin[0], y - track.origin[1], np.unwrap(heading % math.tau))
        if np.abs(self._poses[:2]).max() > 2 * MAX_EXTENT_M:
            raise InputError("its positions are far from its track", self._name)
        pieces = np.array(columns.get("piece", [None] * len(x)), float)
        self._pieces = np.nan_to_num(pieces, nan=-1).astype(np.intp)

    def frame_times_s(self, shot: Shot) -> Floats:
        left_s = self._times_s[-1] - shot.start_s
        if left_s < 0:
            cause = f"ends at {self._times_s[-1]:g} s, before the start at {shot.start_s:g} s"
            raise InputError(cause, self._name)
        asked = shot.frames or math.ceil(round((shot.seconds or DEFAULT_SECONDS) * shot.fps, 6))
        count = max(1, min(asked, math.floor(round(left_s * shot.fps, 6)) + 1))
        if count > MAX_FRAMES:
            raise InputError(f"{count:,} frames are more than the limit of {MAX_FRAMES:,}")
        return shot.start_s + np.arange(count) / shot.fps

    def poses(self, times_s: Floats) -> Floats:
        return np.column_stack([np.interp(times_s, self._times_s, part) for part in self._poses])

    def pieces(self, times_s: Floats) -> NDArray[np.intp]:
        return np.asarray(self._pieces[np.searchsorted(self._times_s, times_s + 1e-9, "right") - 1])

    def traffic(self, time_s: float) -> list[Body | None]:
        """Without those on another level than the car's."""
        sample, share = divmod(np.interp(time_s, self._times_s, np.arange(len(self._times_s))), 1)
        piece, pieces = self._pieces[int(sample)], self._track.pieces
        hidden = pieces[piece].hidden if 0 <= piece < len(pieces) else ()
        bodies = bodies_at(self._log, int(sample), share, self._track.origin)
        return [body if body and body.piece not in hidden else None for body in bodies]


def _camera(poses: Floats, view: str, scale: float) -> Camera:
    ahead_m, height_m, dip_deg, fov_deg = _MOUNTS[view]
    x, y, heading = poses.T
    forward = np.column_stack([np.cos(heading), np.sin(heading), 0 * x])
    positions = np.column_stack([x, y, 0 * x + height_m * scale]) + ahead_m * scale * forward
    targets = positions + forward - (0, 0, math.tan(math.radians(dip_deg)))
    places: list[dict[str, Any]] = [
        {"position": tuple(position), "look_at": tuple(target)}
        for position, target in zip(positions.tolist(), targets.tolist(), strict=True)
    ]
    keyframes = tuple(Keyframe(frame=frame, **pose) for frame, pose in enumerate(places[1:], 1))
    return Camera(**places[0], up=UP, fov_deg=fov_deg, keyframes=keyframes)
