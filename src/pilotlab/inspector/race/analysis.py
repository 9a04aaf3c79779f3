"""What is worked out from a race recording: stand-ins for missing columns, laps, and doubts."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import msgspec
import numpy as np

from pilotlab.inspector.race.doubts import heading_doubts, track_doubts
from pilotlab.race.logs.laps import Lap, split_laps
from pilotlab.race.logs.locate import Floats
from pilotlab.race.logs.motion import Motion, find_motion
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.logs import CarLog, DriveLog
from pilotlab.race.record.readings import Break
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.track.geometry import MAX_ORIGIN_M, track_length_m
from pilotlab.race.track.model import Track


class Course(msgspec.Struct, frozen=True):
    """How a recording goes round its track, on the page's clock."""

    lap_m: float | None  # unknown without a track
    laps: list[Lap]
    recorded: bool  # the laps are the simulator's own
    reverse: bool  # its track positions count against the track's direction
    standing: bool  # it begins at rest
    start_s: float  # when the car set off
    start_m: float
    end_s: float  # when it last stopped


@dataclass
class Analysis:
    columns: dict[str, Floats] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    breaks: tuple[Break, ...] = ()
    course: Course | None = None


def analyse(
    recording: RaceRecording,
    track: Track | None,
    *,
    reverse: bool = False,
    fixed_line: bool = False,
) -> Analysis:
    """A drive is in `reverse` if it was recorded on `track` turned round."""
    log, columns, found = recording.log, recording.columns, Analysis()

    def floats(*names: str) -> Floats:
        return np.array([columns[name] for name in names], np.float64).T

    points, (times_s, headings_rad) = floats("x_m", "y_m"), floats("time_s", "heading_rad").T
    lacking = [name for name in ("piece", "progress_m") if None in columns.get(name, [None])]
    is_drive, timing = isinstance(log, DriveLog | GameLog), None
    if isinstance(log, GameLog):
        found.doubts += log.doubts
    if track and (lacking or reverse):
        fixed_line |= isinstance(log, CarLog) and log.fixed_line
        timing = split_laps(track, times_s, points, log.car_length_m, fixed_line=fixed_line)
        found.columns["nearest_piece"] = timing.places.pieces.astype(np.float64)
        found.doubts += track_doubts(track, timing.places.on_road)
    if isinstance(log, DriveLog) and "progress_m" not in lacking:
        found.course = _recorded_course(log, track, reverse)
    elif track and timing:
        found.columns["track_position_m"] = timing.places.progress_m
        first_s = float(times_s[0]) if is_drive else 0.0
        laps = [
            msgspec.structs.replace(lap, start_s=lap.start_s + first_s, end_s=lap.end_s + first_s)
            for lap in timing.laps
        ]
        ends = timing.start_s + first_s, timing.start_m, timing.end_s + first_s
        lap_m = track_length_m(track)
        found.course = Course(lap_m, laps, False, timing.reverse, timing.standing, *ends)
    if not is_drive:
        near = np.clip(points - points[0], -MAX_ORIGIN_M, MAX_ORIGIN_M)
        motion = timing.motion if timing and not found.doubts else find_motion(times_s, near)
        found.columns["speed_from_poses_mps"] = motion.speeds_mps
        found.doubts += heading_doubts(times_s, motion.unbroken, headings_rad)
        found.breaks = log.breaks if isinstance(log, CarLog) else _breaks(motion, points)
    elif "speed_mps" not in columns:
        found.columns["speed_from_velocity_mps"] = np.hypot(*floats("vx_mps", "vy_mps").T)
    return found


def _recorded_course(log: DriveLog, track: Track | None, reverse: bool) -> Course:
    first, last = log.frames[0], log.frames[-1]
    if log.summary:
        ticks = list(accumulate(round(s * log.tick_hz) for s in log.summary.lap_times_s))
    else:
        ticks = sorted({sample.state.lap_start_tick or 0 for sample in log.frames} - {0})
    standing = first.tick <= 1  # every drive begins at rest, at tick 0
    lap_m = track_length_m(track) if track else None
    laps = [
        Lap(start / log.tick_hz, end / log.tick_hz, number * lap_m, reverse, not start, 0.0)
        for number, (start, end) in enumerate(pairwise([0, *ticks]))
        if lap_m and first.tick <= start + 1 <= end <= last.tick
    ]
    start = (0.0, 0.0) if standing else (first.tick / log.tick_hz, first.state.progress_m or 0.0)
    return Course(lap_m, laps, True, reverse, standing, *start, last.tick / log.tick_hz)


def _breaks(motion: Motion, points: Floats) -> tuple[Break, ...]:
    return tuple(
        Break("gap", step + 1, float(motion.times_s[step + 1] - motion.times_s[step]))
        if motion.gaps[step]
        else Break("jump", step + 1, float(np.hypot(*(points[step + 1] - points[step]))))
        for step in np.flatnonzero(motion.gaps | motion.jumps).tolist()
    )
