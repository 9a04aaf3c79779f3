"""The race of a training folder's generations, for a page that asks again as the run goes on."""

import time
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from pilotlab.blackbox.reader import Recording
from pilotlab.core.errors import InputError
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.race.record.logs import GIVE_UP_S, MCAP_LIMITS, Header
from pilotlab.race.run_files import (
    CURVE_FILE,
    HISTORY_FILE,
    POLICY_FILE,
    RECORDING_FILE,
    TRACK_FILE,
    champion_file,
)
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.sim.rules import TICK_HZ

QUIET_S = 30  # a run saves every 2 s, or after each generation if that takes longer


class Look(msgspec.Struct, frozen=True):
    key: str
    stamp: str | None = None  # of the answer that the page has


class Pick(msgspec.Struct, frozen=True):
    key: str
    generation: Annotated[int, msgspec.Meta(ge=1)] | None = None  # else the folder's policy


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


def drive_champion(library: Library, packet: bytearray) -> bytes:
    """A fresh black box of a lap, or no file if the folder's own recording is of that policy.

    That recording is written when a run ends, so it is out of date while the run is resumed.
    """
    request, _ = read_packet(packet, Pick)
    folder, block = library.entry(request.key, "training").path, Block()
    source = folder / (champion_file(request.generation) if request.generation else POLICY_FILE)
    for path in (source, folder / TRACK_FILE):
        library.confine(path)
    policy = load_policy(source)
    if request.generation is None and _is_saved(library, folder / RECORDING_FILE, policy):
        return block.packet({"file": None})
    from pilotlab.race.record.recorder import record_bytes
    from pilotlab.race.train.folder import read_track

    data = record_bytes(read_track(folder / TRACK_FILE), policy, give_up_s=GIVE_UP_S)
    number = request.generation or (policy.training.generation if policy.training else 0)
    return block.packet({"file": block.add(data), "name": f"generation-{number}.mcap"})


def _is_saved(library: Library, path: Path, policy: Policy) -> bool:
    try:
        library.confine(path)
        header = Recording(path, limits=MCAP_LIMITS).header(Header)
    except InputError:
        return False
    return header.policy_hash == policy.content_hash()


def _state(folder: Path, saved_at: float) -> Literal["training", "ended", "quiet"]:
    """From the files' times: a try at the folder's lock could turn away a run that is starting."""
    curve = folder / CURVE_FILE  # the last file that a run writes
    has_curve = curve.is_file()
    if time.time() < saved_at + QUIET_S and not (has_curve and curve.stat().st_mtime >= saved_at):
        return "training"
    return "ended" if has_curve else "quiet"
