"""A small made-up world for the container's tests."""

import msgspec

from pilotlab.blackbox.layout import Channel
from pilotlab.blackbox.writer import write_recording


class Header(msgspec.Struct):
    level: str
    table: bytes = b""
    gravity: float = 9.81


class Pose(msgspec.Struct):
    x_m: float
    y_m: float


class Sample(msgspec.Struct):
    tick: int
    pose: Pose
    inputs: list[float]
    lap_s: float | None = None


class Note(msgspec.Struct):
    text: str


HEADER = Header("Hügel [1]", b"\x00\xff")
SAMPLES = Channel("/test/samples", Sample)
NOTES = Channel("/test/notes", Note)


def sample(tick):
    return Sample(tick, Pose(tick / 7, -tick / 3), [0.1, 1e-300 * tick])


def samples(count):
    return [sample(tick) for tick in range(count)]


def recording_to(path, header=HEADER, **options):
    return write_recording(
        path, world="test", rules_version=3, header=header, channels=[SAMPLES, NOTES], **options
    )


def write_samples(writer, count):
    for tick in range(count):
        writer.write(SAMPLES, tick / 60, sample(tick))


def record(path, count, **options):
    with recording_to(path, **options) as writer:
        write_samples(writer, count)
    return path
