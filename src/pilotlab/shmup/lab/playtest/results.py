"""What a playtest finds. Lengths are pixels, and frames count from 0."""

from functools import cached_property
from html import escape
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct, field

from pilotlab.files.folder import ResultKind
from pilotlab.files.reading import read_bytes
from pilotlab.shmup.play.arena_info import ArenaRules
from pilotlab.shmup.play.messages import CloseCall

Verdict = Literal["survivable", "impossible", "no_threat", "unknown", "error"]
HARDEST_FIRST: tuple[Verdict, ...] = ("impossible", "unknown", "survivable", "no_threat", "error")
Ending = Literal["ended", "endless", "cut_short"]

REPORT, SUMMARY, RECORDINGS = "report.html", "playtest.json", "recordings"
MAX_RADIUS_PX = 32.0  # larger hit boxes are not tried
MAX_DIFFICULTY = 100.0  # of a pattern that is proved impossible, and of no other


class Proof(Struct, frozen=True):
    closes_frame: int  # no inputs are alive after it
    cell_px: float


class Tightness(Struct, frozen=True):
    largest_radius_px: float  # that was found to survive; a larger one may
    recording: str | None  # of a ship of that size
    moments: tuple[CloseCall, ...]  # of that run, the tightest first


class PlayerRecord(Struct, frozen=True):
    survival_rate: float
    frames: tuple[int, ...]  # survived, with the playtest's seed and those after it


class SafeSpots(Struct, frozen=True):
    """Where a ship survives that starts there and never moves."""

    share: float  # of a grid of points
    spacing_px: float
    at_start: bool
    spots_px: tuple[tuple[float, float], ...]  # well inside each of the largest safe areas


class PatternResult(Struct, frozen=True, kw_only=True):
    file: str
    name: str  # as much of the path as tells it from the others
    rank: float | None  # None for a log
    verdict: Verdict
    detail: str  # the verdict's grounds, or the error
    difficulty: float | None = None  # below 1, a still ship survives; None without a threat
    recording: str | None = None  # of a run that survives, or else of the autopilot's attempt
    moments: tuple[CloseCall, ...] = ()  # that run's closest calls, the tightest first
    found_by: Literal["autopilot", "search"] | None = None
    proof: Proof | None = None
    frames: int | None = None
    ending: Ending | None = None  # why it was judged for so many
    emitter_speed: float = 0.0
    culled_with_script: int = 0  # bullets of that run that passed the margin with script left
    autopilot_frames: int | None = None  # survived
    best_frames: int | None = None  # survived by any run
    peak_bullets: int | None = None
    aim_frame: int | None = None  # the first in which the ship's place affects a bullet
    tightness: Tightness | None = None
    players: dict[str, PlayerRecord] = field(default_factory=dict)
    safe_spots: SafeSpots | None = None

    def __repr__(self) -> str:
        rank = "" if self.rank is None else f" at rank {self.rank:g}"
        return f"<PatternResult '{self.name}'{rank}: {self.verdict}>"


class Playtest(Struct, frozen=True, kw_only=True, dict=True):
    """A result for each of the `patterns` at each rank. A notebook shows the whole report."""

    patterns: tuple[PatternResult, ...]  # in the order given
    counts: dict[Verdict, int]
    rules: ArenaRules  # every verdict holds for these, this seed, and its own rank and frames
    seed: int
    report: str | None
    notes: tuple[str, ...]
    cpu_s: float

    def __repr__(self) -> str:
        return f"<Playtest: {self.counts_text()}>"

    def _repr_html_(self) -> str | None:
        if "html" not in self.pages:
            return None
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.pages["html"])}"></iframe>'

    @cached_property
    def pages(self) -> dict[str, str]:
        """Under "html", the report."""
        return {}

    def counts_text(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self.counts.items() if count)

    @property
    def all_survivable(self) -> bool:
        return all(each.verdict in ("survivable", "no_threat") for each in self.patterns)

    def by_difficulty(self) -> list[PatternResult]:
        return sorted(self.patterns, key=ease)


def ease(result: PatternResult) -> tuple[float, ...]:
    """By verdict, then difficulty. The rest settles ties, and orders results that have none."""
    return (
        HARDEST_FIRST.index(result.verdict),
        -(result.difficulty or 0),
        sum(player.survival_rate for player in result.players.values()),
        result.tightness.largest_radius_px if result.tightness else -1,
        result.safe_spots.share if result.safe_spots else 0,
    )


class Recorded(NamedTuple):
    name: str  # of the file, from the playtest's folder
    result: PatternResult
    is_widest: bool


def recordings_in(folder: Path) -> list[Recorded] | None:
    """The hardest pattern's first. None if the folder holds no playtest."""
    try:
        playtest = msgspec.json.decode(read_bytes(folder / SUMMARY, 2**28), type=Playtest)
    except (ValueError, RecursionError):
        return None
    # Its paths are as they were when it was written, so only their last parts count.
    return [
        Recorded(f"{RECORDINGS}/{PureWindowsPath(path).name}", each, bool(is_widest))
        for each in playtest.by_difficulty()
        for is_widest, path in enumerate(
            [each.recording, each.tightness and each.tightness.recording]
        )
        if path and path.endswith(".mcap")
    ]


def _files_in(folder: Path) -> list[str]:
    recordings = recordings_in(folder)
    return [] if recordings is None else [REPORT, SUMMARY, *(each.name for each in recordings)]


PLAYTEST = ResultKind("shmup playtest", _files_in)
