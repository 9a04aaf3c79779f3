"""Saving a route or a racing line as a table, and a racing line in the F1TENTH format too.

Numbers keep every digit, so that the certificate holds for the file as it is read back.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files import StrPath
from pilotlab.files.writing import output_files, write_bytes
from pilotlab.race.route.model import RacingLine, Route


def route_files(out: StrPath, *, racing: bool) -> list[Path]:
    path = Path(out)
    if path.suffix.lower() != ".csv" and not path.is_dir():  # a folder has its own message
        raise InputError("the name of a route must end in .csv", out)
    return [path, path.parent / f"{path.stem}_f1tenth{path.suffix}"] if racing else [path]


def write_route(route: Route, out: StrPath, *, force: bool = False) -> list[Path]:
    """Save a line as CSV, and a racing line as NAME_f1tenth.csv too. Returns those files."""
    paths = route_files(out, racing=isinstance(route, RacingLine))
    with output_files(*paths, force=force):
        if not route.available:
            raise UnavailableError(f"{route.place}: {route.reason}")
        if isinstance(route, RacingLine):
            write_bytes(paths[1], _f1tenth_table(route))
        write_bytes(paths[0], _own_table(route))
    return paths


def _own_table(route: Route) -> bytes:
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
    return _table(",".join(columns), columns, ",")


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
    columns = {"s_m": [*line.along_m, line.length_m] if line.closed else line.along_m}
    columns |= {name: [*values, *values[: line.closed]] for name, values in once_round.items()}
    # Readers of this format skip three lines, whatever they hold.
    header = (
        f"# The {line.line} line from pilotlab\n"
        f"# {line.length_m:.2f} m in {line.flying_lap_s:.2f} s\n"
        f"# {'; '.join(columns)}"
    )
    return _table(header, columns, ";")


def _table(header: str, columns: Mapping[str, Sequence[float]], separator: str) -> bytes:
    rows = (separator.join(map(repr, row)) for row in zip(*columns.values(), strict=True))
    return "".join(f"{line}\n" for line in (header, *rows)).encode()
