"""A recording of each world as a table, as JSON or as a video."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from pilotlab.blackbox.bulk import collector_paused
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.core.footage import MAX_FPS, Footage, OnFrame, Shot, VideoOptions, export_video
from pilotlab.core.video import VIDEO_SUFFIXES
from pilotlab.files.folder import read_result
from pilotlab.files.writing import replacing
from pilotlab.film.record import export as film_export
from pilotlab.film.record.recording import FilmRecording
from pilotlab.race.record.columns import write_csv
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.run_files import TRAINING
from pilotlab.shmup.play import export as shmup_export
from pilotlab.shmup.play.recording import ShmupRecording

ROS_SUFFIX = ".mcap"  # of a race, in the messages that robotics viewers know
_BUFFER_BYTES = 2**20


class Export(msgspec.Struct, frozen=True, omit_defaults=True):
    """What `export` wrote."""

    out: str
    samples: int
    cut: bool
    notes: tuple[str, ...]
    frames: int | None = None  # this and `fps` are of a video
    fps: float | None = None


class Target(NamedTuple):
    """A file that may be written, with a known suffix."""

    path: Path
    video: VideoOptions
    on_frame: OnFrame | None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_video(self) -> bool:
        return self.suffix in VIDEO_SUFFIXES

    def report(
        self, recording: RaceRecording | ShmupRecording | FilmRecording, samples: int
    ) -> Export:
        notes = (recording.cut_note,) if recording.cut_note else ()
        return Export(str(self.path), samples, recording.cut, notes)

    def write_video(self, film: Callable[[Shot], Footage], report: Export) -> Export:
        frames, fps = export_video(self.path, film, self.video, self.on_frame)
        return msgspec.structs.replace(report, frames=frames, fps=fps)


def export_race(recording: RaceRecording, target: Target) -> Export:
    if target.is_video:
        from pilotlab.race.lab.video import recording_footage

        report = target.report(recording, recording.samples)
        return target.write_video(partial(recording_footage, recording), report)
    with replacing(target.path) as scratch, collector_paused():
        if target.suffix == ".csv":
            with scratch.open("wb") as table:
                if not write_csv(recording.parts(), table):
                    table.truncate(table.seek(0))
                    write_csv([recording.log], table)
        elif target.suffix == ROS_SUFFIX:
            from pilotlab.race.logs.importing import require_rosbags

            require_rosbags("an export as ROS messages")
            from pilotlab.race.logs.ros_export import write_ros

            write_ros(recording, scratch)
        else:
            parts = recording.parts(ending_first=True)
            with scratch.open("wb", _BUFFER_BYTES) as file:
                file.writelines(encode_log(next(parts), parts))
    return target.report(recording, recording.samples)


def export_generations(folder: Path, target: Target) -> Export:
    from pilotlab.race.lab.generations import race_generations
    from pilotlab.race.lab.video_generations import generations_footage

    read_result(folder, TRAINING)
    race = race_generations(folder)
    if not race.champions:
        raise UnavailableError(f"{folder}: holds no champion yet")
    note = (
        f"Fresh drives of the champions of {len(race.champions)} of"
        f" {race.history[-1].generation:,} generations. For the best lap, export best.mcap."
    )
    report = Export(str(target.path), len(race.ticks), False, (note,))
    return target.write_video(partial(generations_footage, race), report)


def export_shmup(recording: ShmupRecording, target: Target) -> Export:
    report = target.report(recording, len(recording.messages))
    if target.is_video:
        from pilotlab.shmup.lab.video import recording_footage

        if target.video.fps is None:
            # The game's own rate, or a whole fraction of it, so that motion stays even.
            fps = recording.header.fps
            fps /= math.ceil(fps / MAX_FPS[target.suffix])
            target = target._replace(video=replace(target.video, fps=fps))
        return target.write_video(partial(recording_footage, recording), report)
    with replacing(target.path) as scratch:
        shmup_export.WRITERS[target.suffix](recording, scratch)
    return report


def export_film(recording: FilmRecording, target: Target) -> Export:
    report, options = target.report(recording, len(recording.frames)), target.video
    if not target.is_video:
        with replacing(target.path) as scratch:
            film_export.WRITERS[target.suffix](recording, scratch)
        return report
    if options != VideoOptions(fps=options.fps):
        cause = "a film's video is its recorded pictures; of the options, only `fps=` applies"
        raise InputError(cause, recording.name)
    fps = recording.outline.film.fps if options.fps is None else options.fps
    frames = film_export.write_video(recording, target.path, fps)
    return msgspec.structs.replace(report, frames=frames, fps=fps)
