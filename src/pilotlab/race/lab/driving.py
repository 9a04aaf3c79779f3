"""A recorded drive in one call, from names, paths or loaded objects."""

from collections.abc import Sequence

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.race.record.logs import recording_path
from pilotlab.race.record.recorder import Recorder
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.record.replays import ReplayOption, choose_traffic
from pilotlab.race.sim.car import Car, choose_car
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.track.load import open_track
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import (
    MapOptions,
    PlacesOption,
    PointOption,
    StartOption,
    map_options,
)
from pilotlab.race.train.track_options import as_trained


def drive(
    track: Track | StrPath,
    policy: Policy | StrPath,
    *,
    seconds: float | None = None,
    laps: int | None = None,
    every: int = 6,
    obstacles: int = 0,
    opponents: int = 0,
    replay: ReplayOption = None,
    traffic_seed: int = 0,
    car: Car | StrPath | None = None,
    max_speed: float | None = None,
    grip: float | None = None,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    out: StrPath | None = None,
    force: bool = False,
) -> RaceRecording:
    """Drive a policy on a track, and return what it sensed and commanded.

    It drives for `seconds` or for `laps` (one lap by default), or until the car retires, and
    samples every `every`th tick, of 60 a second. `car` replaces the policy's own, and `max_speed`
    (m/s) and `grip` (m/s²) change its limits. A training folder adds the track options that it
    trained with. `out` also saves the recording, as an `.mcap` file.

    `obstacles` and `opponents` put boxes and slower cars on the road, where `traffic_seed` places
    them. An opponent repeats each recording in `replay`.
    """
    path = None if out is None else recording_path(out)
    with output_files(path, force=force):
        options = map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
        (road,), driver = entrants([track], policy, options, car, max_speed, grip)
        traffic = choose_traffic(obstacles, opponents, replay, traffic_seed)
        return Recorder(road, driver, seconds, laps, every, traffic=traffic).record(path, force)


def entrants(
    tracks: Sequence[Track | StrPath],
    source: Policy | StrPath,
    options: MapOptions,
    car: Car | StrPath | None,
    max_speed: float | None,
    grip: float | None,
) -> tuple[list[Track], Policy]:
    """The tracks, and the policy in the car that is to drive them."""
    if not tracks:
        raise InputError("needs at least one track", place="tracks")
    policy = load_policy(source)
    roads = [
        open_track(track, options.over(as_trained(options, [track], source, policy)))
        for track in tracks
    ]
    body = choose_car(roads[0], car or policy.car, max_speed_mps=max_speed, grip_mps2=grip)
    return roads, msgspec.structs.replace(policy, car=body, hash=None)
