"""A shmup recording as the page first receives it: its scalars, and no frame's tables."""

from collections.abc import Iterator
from enum import IntEnum
from operator import itemgetter
from typing import Any

import msgspec

from pilotlab.inspector.packet import Block
from pilotlab.shmup.lab import analysis_recorded as recorded
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.export import COLUMNS, table_row
from pilotlab.shmup.play.messages import MANEUVER, WORLD, GameEvent
from pilotlab.shmup.play.picture.art import INKS, SPACE, SPRITES
from pilotlab.shmup.play.recording import ShmupRecording
from pilotlab.shmup.rules.observation import Kind, Ware

_ENDINGS = {"playing": "still playing", "time_up": "out of time"}
_GAME_OVER, _TIME_UP = 2, 3  # as in `world.state.Outcome`, which would load Numba
_LEVEL_ENDS = {_GAME_OVER: "Game over", _TIME_UP: "Out of time"}
_MAX_NAMED = 2000  # hits whose frames are unpacked, to learn what kind of thing it was
_MAX_SETTING_LETTERS = 300
_ART = {
    "space": SPACE,
    "inks": INKS,
    "kinds": [kind.name.lower() for kind in Kind],
    "sprites": [
        [(colour, points.round(4).tolist()) for colour, points in layers]
        for layers in SPRITES.values()
    ],
}


def replay_packet(recording: ShmupRecording, key: str, *, file: bytes | None) -> bytes:
    """`file` is the recording's own bytes, where the page does not have them yet."""
    recording.frame(recording.first_frame)  # refuses a file whose tables are all unsound
    block, summary, pilot = Block(), recording.summary, recording.header.pilot
    lacking = recorded.lacking_values(recording)
    table = zip(*(table_row(recording, message) for message in recording.messages), strict=True)
    columns = [
        block.add_column(name, values)
        for name, values in zip(COLUMNS, table, strict=True)
        if name not in {"events", *lacking} and any(value is not None for value in values)
    ]
    header = {
        "world": WORLD,
        "name": recording.name,
        "container": "mcap",
        "file": None if file is None else block.add(file),
        "key": key,
        "step": "frame",
        "columns": columns,
        "events": _events(recording),
        "settings": list(_settings(recording, lacking)),
        "cut_note": recording.cut_note,
        "outcome": summary and _ending(summary.outcome),
        "title": recording.header.game.title,
        "pilot": pilot.name,
        "other_pilot_version": recording.other_pilot_version if pilot.name == MANEUVER else None,
        "plans": pilot.name == MANEUVER or recorded.has_decisions(recording),
        "prediction_reuse": recording.prediction_reuse,
        "without": pilot.planner.without if pilot.planner else (),
        "default_reuse": PlannerConfig().prediction_reuse,
        "picture_aspect": getattr(recording.header.game, "aspect", None),
        "art": _ART,
    }
    return block.packet(header)


def _events(recording: ShmupRecording) -> list[dict[str, Any]]:
    """In the order of their frames. Each may name a `body` for the page to select and mark."""
    marks, named = [], 0
    for frame, event in recording.events:
        if event.what in recorded.MARKS:
            body = event.body if event.what == "hit" else 0
            named += body > 0
            name = _body_name(recording, frame, body) if body and named <= _MAX_NAMED else None
            is_over = event.what == "level_end" and event.amount == _GAME_OVER
            kind = "death" if is_over else recorded.MARKS[event.what]
            marks.append((frame, kind, _event_text(event, name), body))
    for place, call in enumerate(recording.close_calls):
        if recording.first_frame <= call.frame <= recording.last_frame:
            kind, lead = ("close", "Close call") if place else ("tightest", "Tightest moment")
            name = _body_name(recording, call.frame, call.body)
            marks.append((call.frame, kind, f"{lead}: {call.gap_px:.1f} px from {name}", call.body))
    return [
        {
            "kind": kind,
            "after_tick": frame,
            "until_tick": frame,
            "sample": frame - recording.first_frame,
            "text": text,
            "body": body or None,
        }
        for frame, kind, text, body in sorted(marks, key=itemgetter(0))
    ]


def _body_name(recording: ShmupRecording, frame: int, body_id: int) -> str:
    bodies: Any = recording.frame(frame).observation.bodies
    if not (kinds := bodies["kind"][bodies["id"] == body_id].tolist()):
        return f"object {body_id}, which is not in this frame"
    return f"{_word(Kind, kinds[0])} {body_id}"


def _word(choices: type[IntEnum], value: int) -> str:
    return next((each.name.lower() for each in choices if each == value), str(value))


def _event_text(event: GameEvent, culprit: str | None) -> str:
    match event.what:
        case "hit":
            unnamed = f"object {event.body}" if event.body else "something unreported"
            return f"Hit by {culprit or unnamed}, shield \N{MINUS SIGN}{event.amount}"
        case "pickup":
            return f"Pickup: {_word(Kind, event.amount)}"
        case "purchase":
            return f"Bought: {_word(Ware, event.amount)}"
        case "level_end":
            return _LEVEL_ENDS.get(event.amount, "End of the level")
    return f"Life lost: {_ending(event.what)}"


def _ending(word: str) -> str:
    return _ENDINGS.get(word, word.replace("_", " "))


def _settings(recording: ShmupRecording, lacking: set[str]) -> Iterator[tuple[str, str]]:
    header = recording.header
    yield from (("game", header.game.title), ("pilot", header.pilot.name))
    if recording.other_pilot_version:
        yield "pilot_version", recording.other_pilot_version
    yield "fps", f"{header.fps:g}"
    game = msgspec.structs.asdict(header.game)
    groups: dict[str, Any] = {
        "game": {
            k: v
            for k, v in game.items()
            if k not in ("levels", "pattern", "log", "rules", "opening", "earlier")
        },
        "rules": game.get("rules"),
        "planner": header.pilot.planner,
        "provenance": recording.provenance,
        "summary": recording.summary,
    }
    for group, values in groups.items():
        for name, value in (msgspec.to_builtins(values) or {}).items():
            yield (
                f"{group}.{name}",
                _text(None if name in lacking else value)[:_MAX_SETTING_LETTERS],
            )


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name} {_text(item)}" for name, item in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    return "unavailable" if value is None else str(value)
