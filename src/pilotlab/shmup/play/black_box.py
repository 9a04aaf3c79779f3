"""A recording for a run whose loop is someone else's."""

from collections.abc import Iterator
from contextlib import contextmanager

from pilotlab.blackbox.writer import write_recording
from pilotlab.core.files import StrPath
from pilotlab.shmup.play.messages import CHECKPOINTS, FRAMES, SUMMARY, WORLD, Header
from pilotlab.shmup.play.recorder import Recorder
from pilotlab.shmup.world.game import RULES_VERSION


@contextmanager
def open_recorder(header: Header, out: StrPath, force: bool = False) -> Iterator[Recorder]:
    """If the block fails, its frames so far stay in the file."""
    with write_recording(
        out,
        world=WORLD,
        rules_version=RULES_VERSION,
        header=header,
        channels=[FRAMES, CHECKPOINTS, SUMMARY],
        force=force,
    ) as writer:
        yield Recorder(writer, header)
