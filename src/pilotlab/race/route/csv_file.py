"""Saving a route or a racing line as a table, and a racing line in the F1TENTH format too.

Numbers keep every digit, so that the certificate holds for the file as it is read back.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files import StrPath
from pilotlab.files.writing import refuse_overwrite, write_bytes
from pilotlab.race.route.model import RacingLine, Route


def check_destinations(out: StrPath, force: bool, *, racing: bool = False) -> list[Path]:
    """The files that `write_route` would write."""
    paths = [Path(out)]
    refuse_overwrite(paths[0], force)
    if paths[0].suffix.lower() != ".csv":
        raise InputError("the name of a route must end in .csv", out)
    if racing:
        paths.append(paths[0].with_stem(f"{paths[0].stem}_f1tenth"))
        refuse_overwrite(paths[1], force)
    return paths


def write_route(route: Route, out: StrPath, *, force: bool = False) -> list[Path]:
    """A racing line also goes to NAME_f1tenth.csv. Returns the files that were written."""
    paths = check_destinations(out, force, racing=isinstance(route, RacingLine))
    if not route.available:
        raise UnavailableError(f"{route.place}: {route.reason}")
    xs, ys = zip(*route.points, strict=True)
    columns: dict[str, Sequence[float]] = {"x_m": xs, "y_m": ys, "piece": route.pieces}
    if isinstance(route, RacingLine):
        columns |= {
            "s_m": route.along_m,
            "heading_rad": route.heading_rad,
            "curvature_per_m": route.curvature_per_m,
            "speed_mps": route.speed_mps,
            "acceleration_mps2": route.acceleration_mps2,
            "time_s": route.flying_s,
        }
        write_bytes(paths[1], _f1tenth_table(route))
    write_bytes(paths[0], _table(",".join(columns), columns, ","))
    return paths


def _f1tenth_table(line: RacingLine) -> bytes:
    assert line.length_m is not None
    xs, ys = zip(*line.points, strict=True)
    once_round = {
        "x_m": xs,
        "y_m": ys,
        "psi_rad": [heading % math.tau for heading in line.heading_rad],
        "kappa_radpm": line.curvature_per_m,
        "vx_mps": line.speed_mps,
        "ax_mps2": line.acceleration_mps2,
    }
    columns = {"s_m": [*line.along_m, line.length_m]}
    columns |= {name: [*values, values[0]] for name, values in once_round.items()}
    return _table(f"# {'; '.join(columns)}", columns, ";")


def _table(header: str, columns: Mapping[str, Sequence[float]], separator: str) -> bytes:
    rows = (separator.join(map(repr, row)) for row in zip(*columns.values(), strict=True))
    return "".join(f"{line}\n" for line in (header, *rows)).encode()
