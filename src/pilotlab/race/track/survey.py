"""Measuring, drawing and exporting a track in one call."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files
from pilotlab.race.track.finding import PICTURE_SUFFIXES, Finding, MapError
from pilotlab.race.track.load import survey_track
from pilotlab.race.track.measure import Measures, measure_track, write_centre_line
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import PlacesOption, PointOption, StartOption, map_options


class Survey(Measures, frozen=True):
    """A `track` with its figures, and in `finding` what was made of its file."""

    track: Track
    finding: Finding
    picture: Path | None
    centre_line: Path | None

    def as_dict(self) -> dict[str, Any]:
        """The keys that `pilotlab race track` prints as JSON."""
        keys = (*Measures.__struct_fields__, "picture", "centre_line")
        return {key: getattr(self, key) for key in keys} | {
            "seals": self.finding.seals,
            "specks_cleared": len(self.finding.specks),
            "notes": self.finding.notes,
        }

    def __repr__(self) -> str:
        widths = f"{self.min_width_m:.2f} to {self.max_width_m:.2f} m wide"
        return f"<Survey of {self.name!r}: {self.length_m:,.1f} m, {widths}, {self.direction}>"

    def _repr_png_(self) -> bytes:
        return self.finding._repr_png_()


def survey(
    track: Track | StrPath,
    *,
    start: StartOption = None,
    reverse: bool = False,
    despeckle: bool = False,
    close_gaps: float | None = None,
    finish: PointOption = None,
    via: PlacesOption = None,
    wall: PlacesOption = None,
    out: StrPath | Sequence[StrPath] | None = None,
    force: bool = False,
) -> Survey:
    """Measure a track, and tell how its file was read.

    `out` is a picture (`.png`, `.svg` or `.pdf`), the centre line with widths (`.csv`), or a list
    of both. If a map holds no track, the picture shows what was found before the error is raised.
    """
    picture, table = _destinations([out] if isinstance(out, str | PathLike) else out or [])
    with output_files(picture, table, force=force):
        try:
            road, finding = survey_track(
                track, map_options(start, reverse, despeckle, close_gaps, finish, via, wall)
            )
        except MapError as error:
            from pilotlab.race.track.picture import drawn_in

            raise (drawn_in(error, picture) if picture else error) from None
        measures = msgspec.structs.asdict(measure_track(road))
        if picture:
            from pilotlab.race.track.picture import draw_finding

            draw_finding(finding, picture, force=force)
        if table:
            write_centre_line(road, table, force=force)
    return Survey(**measures, track=road, finding=finding, picture=picture, centre_line=table)


def _destinations(paths: Sequence[StrPath]) -> tuple[Path | None, Path | None]:
    """The picture and the centre line."""
    chosen: dict[bool, Path] = {}
    for path in map(Path, paths):
        suffix = path.suffix.lower()
        if suffix not in (*PICTURE_SUFFIXES, ".csv"):
            raise InputError(f"must end in {', '.join(PICTURE_SUFFIXES)} or .csv", path)
        if chosen.setdefault(suffix == ".csv", path) != path:
            raise InputError("give at most one picture and one .csv file", place="out")
    return chosen.get(False), chosen.get(True)
