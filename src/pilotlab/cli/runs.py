"""`pilotlab verify` and `pilotlab export`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import compile_status, finish
from pilotlab.cli.race_record import drive_line

Recording = Annotated[
    Path,
    typer.Argument(
        metavar="RECORDING", help="An .mcap or exchange .json file, or a training folder."
    ),
]


def verify(recording: Recording, as_json: Json = False) -> None:
    """Re-run a recording, and name the first tick and field that differ."""
    from pilotlab.runs.recordings import open_recording, verify_recording

    opened = open_recording(recording)
    with compile_status():
        result = verify_recording(opened)
    if found := result.first_difference:
        verdict = (
            f"Different at tick {found.tick}: {found.field} was recorded as {found.recorded},"
            f" and the re-run gives {found.rerun}."
        )
    else:
        verdict = f"Identical: the re-run matches all {result.samples:,} samples."
    lines = [verdict, f"Re-run: {drive_line(result)}", *result.notes]
    finish(result, as_json, lines=lines, ok=result.identical)


def export(
    recording: Recording,
    out: Annotated[
        Path, typer.Option("--out", metavar="FILE", help="A .csv table or an exchange .json file.")
    ],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a recording as CSV or as exchange JSON."""
    from pilotlab.runs.recordings import export_recording

    result = export_recording(recording, out, force=force)
    finish(result, as_json, lines=[f"Wrote {result.samples:,} samples to {out}", *result.notes])
