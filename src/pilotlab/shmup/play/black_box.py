"""The file of a run, whoever's loop it is."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from msgspec.structs import replace

from pilotlab.blackbox.layout import Channel
from pilotlab.blackbox.writer import RecordingWriter, write_recording
from pilotlab.files import StrPath
from pilotlab.shmup.pilot.config import PILOT_VERSION
from pilotlab.shmup.play.messages import CHECKPOINTS, FRAMES, SUMMARY, WORLD, Header
from pilotlab.shmup.world.game import RULES_VERSION


def open_black_box(
    header: Header, out: StrPath, force: bool = False, more: Sequence[Channel[Any]] = ()
) -> AbstractContextManager[RecordingWriter]:
    """For a Recorder. If the block fails, its frames so far stay in the file."""
    return write_recording(
        out,
        world=WORLD,
        rules_version=RULES_VERSION,
        header=replace(header, pilot_version=PILOT_VERSION),
        channels=[FRAMES, CHECKPOINTS, SUMMARY, *more],
        force=force,
    )
