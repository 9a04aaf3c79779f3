"""What a viewer shows of a recording without running a planner."""

from typing import Any

import msgspec
import numpy as np

from pilotlab.shmup.play.messages import COUNTERS, Attached, Campaign, DecisionOutcome, Emulated
from pilotlab.shmup.play.picture.art import BURST_FRAMES
from pilotlab.shmup.play.picture.scene import ONE, Aged, Rows, field_size, rows_in_view
from pilotlab.shmup.play.recording import Frame, ShmupRecording
from pilotlab.shmup.rules.observation import (
    BOMB,
    BUY,
    DOWN,
    FIRE,
    FOCUS,
    LEFT,
    MAX_COLUMNS,
    RIGHT,
    UP,
)

_BUTTONS = {"up": UP, "down": DOWN, "left": LEFT, "right": RIGHT, "focus": FOCUS, "fire": FIRE}

# Happenings by their mark on a timeline.
MARKS = {
    "hit": "hit",
    "shot_down": "death",
    "crushed": "death",
    "pickup": "pickup",
    "purchase": "pickup",
    "level_end": "level",
}


class Digest(msgspec.Struct, frozen=True):
    """One decision, recorded or made again. None is a value that is unavailable."""

    run: int
    frame: int
    command: str
    outcome: DecisionOutcome | None
    work: dict[str, int | None]


def recorded_digest(frame: Frame) -> Digest | None:
    """None where the recorded row belongs to another run or frame than the observation."""
    message = frame.message
    if (message.run, message.frame) != moment(frame.observation):
        return None
    work = {name: getattr(message.work, name, None) for name in COUNTERS}
    return Digest(message.run, message.frame, buttons(message.command), message.decision, work)


def moment(observation: Any) -> tuple[int, int]:
    return observation.status["run"].item(), observation.status["frame"].item()


def buttons(command: int) -> str:
    held = [name for name, bit in _BUTTONS.items() if command & bit]
    return (
        " ".join([*held, *["buy"] * (command % BOMB >= BUY), *["bomb"] * (command >= BOMB)])
        or "none"
    )


def maneuver_path(decision: Any) -> Rows:
    """Rows of x and y on the screen, one for each coming frame, of one Decision."""
    path: Rows = np.column_stack([decision["path_x"], decision["path_y"]]) / ONE
    return path[: max(int(decision["frames"]), 0)]


def free_spans(observation: Any) -> Rows:
    """The places in each visible row that navigation has for the hull, as rows of x, y, x and y."""
    rows, tile, top = rows_in_view(observation)
    if not rows:
        return np.zeros((0, 4))
    setup = observation.status[0]["setup"]
    columns = min(int(np.ceil(field_size(observation)[0] / tile)), MAX_COLUMNS)
    wide, tall = (
        int(np.clip(np.ceil(setup[half] / ONE * 2 / tile), 1, most))
        for half, most in (("half_width", columns), ("half_height", len(rows)))
    )
    under = np.add.outer(rows, np.arange(tall))
    masks = observation.terrain["blocked"].take(under, mode="clip")[..., None] >> np.arange(wide)
    blocked = np.bitwise_or.reduce(masks, axis=(1, 2))
    free = ~blocked[:, None] >> np.arange(columns - wide + 1) & 1
    row, edge = np.nonzero(np.diff(free, prepend=0, append=0))
    y = (row[::2] + rows.start + tall / 2) * tile - top
    return np.column_stack([edge[::2] * tile, y, (edge[1::2] + wide - 1) * tile, y])


def recent_events(recording: ShmupRecording, frame: int) -> list[Aged]:
    """Those whose explosions a frame still shows."""
    earlier = range(max(frame - BURST_FRAMES, recording.first_frame), frame)
    return [(frame - 1 - n, event) for n in earlier for event in recording.message(n).events]


def lacking_values(recording: ShmupRecording) -> set[str]:
    """Fields of a ShipState that this game has not got, so that their numbers only stand in."""
    game = recording.header.game
    if isinstance(game, Campaign):
        return set()
    stand_ins = {"score": 0, "cash": 0}
    if isinstance(game, Attached | Emulated):
        stand_ins |= {"shield": 1, "lives": 1}
    return {
        name
        for name, value in stand_ins.items()
        if all(getattr(message.ship, name) in (0, value) for message in recording.messages)
    }


def level_name(recording: ShmupRecording, frame: int) -> str:
    game = recording.header.game
    if not isinstance(game, Campaign):
        return game.title
    return game.levels[min(recording.level_at(frame), len(game.levels) - 1)].name


def has_decisions(recording: ShmupRecording) -> bool:
    return any(message.decision for message in recording.messages)
