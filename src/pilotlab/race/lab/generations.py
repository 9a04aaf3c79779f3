"""The race of generations: fresh drives of a training folder's champions, all from one start.

The cars do not see each other. Each is out at its first contact, as in training's own trials.
"""

import heapq
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.kernel.streams import u64
from pilotlab.race.record.logs import GIVE_UP_S
from pilotlab.race.run_files import (
    CHAMPIONS_FOLDER,
    HISTORY_FILE,
    POLICY_FILE,
    TRACK_FILE,
    champion_file,
)
from pilotlab.race.sim import cpu
from pilotlab.race.sim.car import Car
from pilotlab.race.sim.drive import drive_noise_key
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.model import build_model, new_fleet
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.sim.rules import (
    ACTIVE,
    FINISHED,
    STALLED,
    STATUSES,
    TICK_HZ,
    Limits,
    Rewards,
    Status,
)
from pilotlab.race.sim.starts import standing_start
from pilotlab.race.sim.state import LANES, ROW, STATE, Model, Table
from pilotlab.race.track.model import Track
from pilotlab.race.train.folder import read_track
from pilotlab.race.train.history import Generation, read_history

MAX_CHAMPIONS = 50
EVERY_TICKS = 6  # between samples
_GIVE_UP_WINNER_LAPS = 2  # so that one crawler does not keep the others waiting
_SAMPLED = ("x", "y", "cos", "sin", "progress", "piece", "status", "ticks")
_SAMPLE = np.dtype([(name, STATE[name]) for name in _SAMPLED])
_CHAMPION_NAME = re.compile(r"generation-([0-9]{6,12})\.json")
# From the oldest to the newest. It brightens all the way, so it reads without telling hues apart.
_AGE_COLOURS = np.array(
    [(110, 92, 240), (203, 82, 214), (255, 112, 128), (255, 170, 72), (252, 240, 96)]
)


class Champion(msgspec.Struct, frozen=True):
    """How one generation's champion drove."""

    generation: int
    trained_ticks: int | None  # spent by the end of its generation
    colour: str
    best: bool  # it is the folder's policy
    status: Status  # "active" if it was still driving when the race was called off
    ticks: int  # that it drove
    lap_s: float | None


class Race(NamedTuple):
    """The arrays have a row for each sample and a column for each champion, the oldest first.

    Positions are in the track's local coordinates. A car that has retired stays where it was.
    """

    track: Track
    car: Car
    length_m: float  # of a lap
    history: list[Generation]
    champions: list[Champion]
    ticks: NDArray[np.int64]
    x_m: NDArray[np.float32]
    y_m: NDArray[np.float32]
    heading_rad: NDArray[np.float32]
    progress_m: NDArray[np.float32]
    piece: NDArray[np.uint32]

    def __repr__(self) -> str:
        return f"<Race of {len(self.champions)} champions on {self.track.name!r}>"


def race_generations(folder: StrPath, *, check: Callable[[Path], None] | None = None) -> Race:
    """Race what the folder holds now, on the run's first track. The run may still be going.

    `check` may refuse each path before it is read.
    """
    folder = Path(folder)

    def checked(name: StrPath) -> Path:
        if not (folder / name).exists():
            raise InputError(f"is not a whole training folder: it has no {name}", folder)
        if check:
            check(folder / name)
        return folder / name

    checked(HISTORY_FILE)
    history = read_history(folder)
    track, best = read_track(checked(TRACK_FILE)), load_policy(checked(POLICY_FILE))
    latest = history[-1].generation if history else 0
    saved = _saved_generations(checked(CHAMPIONS_FOLDER)) if latest else []
    favourite = best.training.generation if best.training else None
    numbers = pick_generations([number for number in saved if number <= latest], favourite)
    policies = [load_policy(checked(champion_file(number))) for number in numbers]
    for number, policy in zip(numbers, policies, strict=True):
        if (policy.car, policy.layout) != (best.car, best.layout):
            cause = f"has another car or layout than {POLICY_FILE}, so it is from another run"
            raise InputError(cause, folder / champion_file(number))
    model, start = _model_and_start(track, best.car, best.layout)
    samples = _drive_together(model, start, policies, best.car.noise_seed)
    champions = [
        Champion(
            generation=number,
            trained_ticks=policy.training.ticks if policy.training else None,
            colour=age_colour(rank / (len(numbers) - 1) if len(numbers) > 1 else 1),
            best=policy.layers == best.layers,
            status=STATUSES[end["status"]],
            ticks=int(end["ticks"]),
            lap_s=int(end["ticks"]) / TICK_HZ if end["status"] == FINISHED else None,
        )
        for rank, (number, policy, end) in enumerate(
            zip(numbers, policies, samples[-1], strict=True)
        )
    ]
    ticks = EVERY_TICKS * np.arange(len(samples))
    ticks[-1] = max((champion.ticks for champion in champions), default=0)
    headings = np.arctan2(samples["sin"], samples["cos"])
    poses = (samples["x"], samples["y"], headings, samples["progress"], samples["piece"])
    return Race(track, best.car, float(model.road.length), history, champions, ticks, *poses)


def pick_generations(numbers: Iterable[int], favourite: int | None = None) -> list[int]:
    """The first, the latest, the favourite, and others that lie closer together early on.

    The others' claim to a place does not depend on how far the run has come, so a race that
    follows a run keeps most of its cars from one look to the next.
    """
    numbers = list(numbers)
    sure = (min(numbers, default=None), max(numbers, default=None), favourite)

    def claim(number: int) -> tuple[bool, float]:
        return number in sure, (number & -number) / math.sqrt(number)

    return sorted(heapq.nlargest(MAX_CHAMPIONS, numbers, claim))


def age_colour(share: float) -> str:
    """For a share from 0, the oldest, to 1."""
    stops = np.linspace(0, 1, len(_AGE_COLOURS))
    return "#" + bytes(round(np.interp(share, stops, part)) for part in _AGE_COLOURS.T).hex()


def standings(race: Race, sample: int) -> list[int]:
    """Columns in the order of that sample: finishers by their time, the others by distance."""

    def rank(column: int) -> tuple[float, float, int]:
        champion = race.champions[column]
        home = champion.lap_s if champion.ticks <= race.ticks[sample] else None
        return home or math.inf, 0 if home else -race.progress_m[sample, column], -column

    return sorted(range(len(race.champions)), key=rank)


def _saved_generations(folder: Path) -> list[int]:
    found = (_CHAMPION_NAME.fullmatch(path.name) for path in folder.iterdir())
    return sorted({int(match[1]) for match in found if match} - {0})


@lru_cache(1)  # a page that follows a run asks again every few seconds
def _model_and_start(track: Track, car: Car, layout: Layout) -> tuple[Model, Table]:
    model = build_model(track, car, layout, Rewards(), Limits(laps=1, contacts=1))
    return model, standing_start(track, car, model.road)


def _drive_together(
    model: Model, start: Table, policies: Sequence[Policy], noise_seed: int
) -> Table:
    """Each has a lane of a block, where it drives exactly as it would alone."""
    blocks = math.ceil(len(policies) / LANES)
    if not blocks:
        return np.zeros((1, 0), _SAMPLE)
    genomes = np.array([policy.genome() for policy in policies])
    spare_filled = genomes[np.arange(blocks * LANES) % len(policies)]
    weights = np.zeros((blocks, genomes.shape[1]), ROW)
    weights["value"] = spare_filled.reshape(blocks, LANES, -1).transpose(0, 2, 1)
    fleet = new_fleet(model.brain, blocks, weights)
    for block in range(blocks):
        cpu.reset(model, fleet, block, start[0], u64(drive_noise_key(noise_seed)))
    status = fleet.cars["status"]
    status.flat[len(policies) :] = STALLED  # the spare lanes
    fields = [fleet.cars[name] for name in _SAMPLED]
    tick, end_tick, rows = 0, GIVE_UP_S * TICK_HZ, []
    while True:
        rows.append([values.tobytes() for values in fields])
        if (status == FINISHED).any():
            end_tick = min(end_tick, _GIVE_UP_WINNER_LAPS * tick)
        driving = np.flatnonzero((status == ACTIVE).any(axis=1)).tolist()
        if tick >= end_tick or not driving:
            break
        for block in driving:
            cpu.advance_block(model, fleet, block, tick, tick + EVERY_TICKS)
        tick += EVERY_TICKS
    samples = np.empty((len(rows), blocks * LANES), _SAMPLE)
    for name, parts in zip(_SAMPLED, zip(*rows, strict=True), strict=True):
        samples[name] = np.frombuffer(b"".join(parts), _SAMPLE[name]).reshape(samples.shape)
    return samples[:, : len(policies)]
