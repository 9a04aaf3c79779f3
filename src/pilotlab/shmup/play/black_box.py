"""The file of a run whose loop is someone else's."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from pilotlab.blackbox.layout import Channel
from pilotlab.blackbox.writer import RecordingWriter, write_recording
from pilotlab.core.files import StrPath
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
        header=header,
        channels=[FRAMES, CHECKPOINTS, SUMMARY, *more],
        force=force,
    )
