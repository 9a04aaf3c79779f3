"""The race of a training folder's generations, for a page that asks again as the run goes on."""

import time
from pathlib import Path
from typing import Literal

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.race.run_files import CURVE_FILE, HISTORY_FILE
from pilotlab.race.sim.rules import TICK_HZ

QUIET_S = 30  # a run saves every 2 s, or after each generation if that takes longer


class Look(msgspec.Struct, frozen=True):
    key: str
    stamp: str | None = None  # of the answer that the page has


def follow_run(library: Library, packet: bytearray) -> bytes:
    """The run's state and, if its history has changed, a new race."""
    request, _ = read_packet(packet, Look)
    entry = library.entry(request.key, "training")
    try:
        history = (entry.path / HISTORY_FILE).stat()
    except OSError:
        raise InputError(f"has no {HISTORY_FILE} now", entry.label) from None
    stamp = f"{history.st_mtime_ns} {history.st_size}"
    recordings = sum(1 for _ in entry.path.glob("*.mcap"))
    news = {"stamp": stamp, "state": _state(entry.path, history.st_mtime), "recordings": recordings}
    block = Block()
    if stamp == request.stamp:
        return block.packet(news)
    from pilotlab.race.lab.generations import race_generations

    race = race_generations(entry.path, check=library.confine)
    poses = ("x_m", "y_m", "heading_rad", "progress_m", "piece")
    header = {
        "name": entry.label,
        "columns": [
            block.add_column("tick", race.ticks),
            block.add_column("time_s", race.ticks / TICK_HZ),
            *(block.add_column(name, getattr(race, name).ravel()) for name in poses),
        ],
        "events": [
            {
                "kind": "lap" if one.lap_s else "contact",
                "after_tick": one.ticks - 1,
                "until_tick": one.ticks,
                "sample": int(race.ticks.searchsorted(one.ticks)),
                "text": f"Generation {one.generation:,} {'finishes' if one.lap_s else 'is out'}",
            }
            for one in sorted(race.champions, key=lambda one: one.ticks)
            if one.status != "active"
        ],
        "track": track_drawing(race.track),
        "length_m": race.length_m,
        "car_length_m": race.car.length_m,
        "car_width_m": race.car.width_m,
        "champions": race.champions,
        "generations": race.history,
    }
    return block.packet(news | header)


def _state(folder: Path, saved_at: float) -> Literal["training", "ended", "quiet"]:
    """From the files' times: a try at the folder's lock could turn away a run that is starting."""
    curve = folder / CURVE_FILE  # the last file that a run writes
    has_curve = curve.is_file()
    if time.time() < saved_at + QUIET_S and not (has_curve and curve.stat().st_mtime >= saved_at):
        return "training"
    return "ended" if has_curve else "quiet"
