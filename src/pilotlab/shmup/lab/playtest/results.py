"""What a playtest finds. Lengths are pixels, and frames count from 0."""

from functools import cached_property
from html import escape
from pathlib import Path, PureWindowsPath
from typing import Literal

import msgspec
from msgspec import Struct, field

from pilotlab.files.folder import ResultKind
from pilotlab.files.reading import read_bytes
from pilotlab.shmup.play.arena_info import ArenaRules

Verdict = Literal["survivable", "impossible", "no_threat", "unknown", "error"]
HARDEST_FIRST: tuple[Verdict, ...] = ("impossible", "unknown", "survivable", "no_threat", "error")

REPORT, SUMMARY, RECORDINGS = "report.html", "playtest.json", "recordings"
MAX_RADIUS_PX = 32.0  # larger hit boxes are not tried


class Proof(Struct, frozen=True):
    closes_frame: int  # no inputs are alive after it
    cell_px: float


class TightMoment(Struct, frozen=True):
    frame: int
    x_px: float
    y_px: float
    gap_px: float  # to the ship's own hit box


class Tightness(Struct, frozen=True):
    largest_radius_px: float  # that was found to survive; a larger one may
    recording: str | None  # of a ship of that size
    moments: tuple[TightMoment, ...]  # of that run, the tightest first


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
    recording: str | None = None  # of a run that survives, or else of the autopilot's attempt
    found_by: Literal["autopilot", "search"] | None = None
    proof: Proof | None = None
    frames: int | None = None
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
    """By verdict, then the players' survival, the largest hit box and the safe spots."""
    return (
        HARDEST_FIRST.index(result.verdict),
        sum(player.survival_rate for player in result.players.values()),
        result.tightness.largest_radius_px if result.tightness else -1,
        result.safe_spots.share if result.safe_spots else 0,
    )


def _files_in(folder: Path) -> list[str]:
    """Its paths are as they were when it was written, so only their last parts count."""
    try:
        playtest = msgspec.json.decode(read_bytes(folder / SUMMARY, 2**28), type=Playtest)
    except (ValueError, RecursionError):
        return []
    paths = [each.recording for each in playtest.patterns]
    paths += [each.tightness.recording for each in playtest.patterns if each.tightness]
    names = [PureWindowsPath(path).name for path in paths if path and path.endswith(".mcap")]
    return [REPORT, SUMMARY, *(f"{RECORDINGS}/{name}" for name in names)]


PLAYTEST = ResultKind("shmup playtest", _files_in)
