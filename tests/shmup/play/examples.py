"""Small recordings, and a way to change what one holds."""

import tempfile
from functools import cache
from pathlib import Path

import msgspec

from pilotlab.blackbox.layout import Channel
from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.writer import write_recording
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.campaign import play_levels
from pilotlab.shmup.play.messages import CHECKPOINTS, FRAMES, SUMMARY, WORLD, Header
from pilotlab.shmup.world.game import RULES_VERSION
from pilotlab.shmup.world.level import Curve, End, Enemy, Gun, Level, Origin, Wave

CHANNELS = {channel.topic: channel for channel in (FRAMES, CHECKPOINTS, SUMMARY)}

replace = msgspec.structs.replace


def skirmish(rows=28, name="skirmish"):
    """A swarm, a chain, aimed shots, and breakable tiles ahead of the ship; 16 frames a row."""
    lines = [["."] * 20 for _ in range(rows)]
    lines[2][10] = "@"
    lines[13][6:15] = "%" * 9
    return Level(
        format=1,
        name=name,
        map="\n".join(map("".join, lines[::-1])),
        enemies={"fly": Enemy(health=2, gun=Gun("aimed", rate=4))},
        paths={"arc": (Origin(40, -20), Curve(200, 150, turn=-90), Curve(300, turn=200), End())},
        waves=(
            Wave(12, "fly", "arc", count=5, delay=8),
            Wave(14, "fly", "arc", count=6, chain=True, mirror=True),
        ),
    )


@cache
def recorded(pilot="maneuver", prediction_reuse=True):
    """The bytes of a recording of two short levels."""
    config = PlannerConfig(prediction_reuse=prediction_reuse) if pilot == "maneuver" else None
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.mcap")
        play_levels([skirmish(), skirmish(20, "second")], out, pilot=pilot, config=config)
        return out.read_bytes()


def saved(data, folder, name="run.mcap"):
    (folder / name).write_bytes(data)
    return folder / name


def rewritten(data, *, header=None, frames=None, checkpoints=None, summary=None):
    """Each function gets a message, and returns the one to write, or None to leave it out."""
    edits = dict(zip(CHANNELS, (frames, checkpoints, summary), strict=True))
    file = Recording(data)
    opening = file.header(Header)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.mcap")
        with write_recording(
            out,
            world=WORLD,
            rules_version=RULES_VERSION,
            header=header(opening) if header else opening,
            channels=list(CHANNELS.values()),
        ) as writer:
            for topic, time_s, value in file.messages(*CHANNELS.values()):
                if value := edits[topic](value) if edits[topic] else value:
                    writer.write(Channel(topic, type(value)), time_s, value)
        return out.read_bytes()


def at_frame(frame, /, **changes):
    """An edit of one message. A function in place of a value gets the old value."""

    def edit(message):
        if message.frame != frame:
            return message
        values = {k: v(getattr(message, k)) if callable(v) else v for k, v in changes.items()}
        return replace(message, **values)

    return edit


def without_settings(header):
    return replace(header, pilot=replace(header.pilot, planner=None))
