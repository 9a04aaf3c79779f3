"""What was made of a track's file, in the form that messages and pictures need."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pilotlab.core.errors import InputError
from pilotlab.race.track.model import Point, Segment, Track

if TYPE_CHECKING:
    from pilotlab.race.track.maps.grid import Grid, Mask


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Places are in the file's own metres. A map that gave no track has all the rest."""

    name: str
    track: Track | None = None
    notes: tuple[str, ...] = ()  # what a user should know of how a map was read
    grid: "Grid | None" = None
    region: "Mask | None" = None  # the free pixels that were taken for the road
    start: Point | None = None  # from which they were looked for
    seals: tuple[Segment, ...] = ()
    specks: tuple[Point, ...] = ()  # that were cleared
    leaks: tuple[Point, ...] = ()


class MapError(InputError):
    """The map holds no track. `draw_finding` shows its `finding`."""

    def __init__(self, cause: str, file: Path, finding: Finding) -> None:
        super().__init__(cause, file)
        self.finding = finding
