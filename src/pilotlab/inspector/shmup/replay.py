"""A shmup recording as the page first receives it: its scalars, and no frame's tables."""

from collections.abc import Iterator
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
        "events": list(_events(recording)),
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


def _events(recording: ShmupRecording) -> Iterator[dict[str, Any]]:
    for frame, event in recording.events:
        if event.what in recorded.MARKS:
            yield {
                "kind": recorded.MARKS[event.what],
                "after_tick": frame,
                "until_tick": frame,
                "sample": frame - recording.first_frame,
                "text": _event_text(event),
            }


def _event_text(event: GameEvent) -> str:
    def named(choices: Any) -> str:
        return next((c.name.lower() for c in choices if c == event.amount), str(event.amount))

    match event.what:
        case "hit":
            return f"Hit, shield \N{MINUS SIGN}{event.amount}"
        case "pickup":
            return f"Pickup: {named(Kind)}"
        case "purchase":
            return f"Bought: {named(Ware)}"
        case "level_end":
            return "End of the level"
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
