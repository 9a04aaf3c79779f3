"""What was made of a track's file, in the form that messages and pictures need."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pilotlab.core.errors import InputError
from pilotlab.race.track.model import Point, Segment, Track

if TYPE_CHECKING:
    from pilotlab.race.track.maps.grid import Grid, Mask

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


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
    walls: tuple[Segment, ...] = ()  # that the user drew
    lap: tuple[Point, ...] = ()  # the middle of one that was found, and not accepted
    via: tuple[Point, ...] = ()
    specks: tuple[Point, ...] = ()  # that were cleared
    leaks: tuple[Point, ...] = ()

    def __repr__(self) -> str:
        return f"<Finding of {self.name!r}: {self.track or 'no track'}>"

    def _repr_png_(self) -> bytes:
        from pilotlab.race.track.picture import finding_figure, notebook_png

        return notebook_png(finding_figure(self))


class MapError(InputError):
    """The map holds no track. `draw_finding` shows its `finding`."""

    def __init__(self, cause: str, file: Path, finding: Finding) -> None:
        super().__init__(cause, file)
        self.finding = finding
