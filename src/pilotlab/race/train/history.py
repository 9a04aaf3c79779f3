"""`history.csv`: a row for each generation. It holds no timings: equal runs give equal files."""

import csv
import io
from pathlib import Path
from typing import Annotated

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.reading import read_text
from pilotlab.files.writing import write_bytes
from pilotlab.race.run_files import HISTORY_FILE

_MAX_FILE_BYTES = 2**28

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


class Generation(msgspec.Struct, frozen=True):
    generation: Count  # from 1
    ticks: Count  # spent by its end
    mean_reward: Number  # of its episodes, which start elsewhere in each generation
    best_reward: Number
    # Of the latest champion's trial, where there was one: the share of a lap driven without
    # contact, as a mean over the tracks, and the clean lap on the first track.
    progress: Number | None
    lap_s: Number | None
    best_lap_s: Number | None  # on the first track, of the best policy so far


def write_history(folder: Path, history: list[Generation]) -> None:
    text = io.StringIO()
    rows = map(msgspec.structs.astuple, history)
    csv.writer(text, lineterminator="\n").writerows([Generation.__struct_fields__, *rows])
    write_bytes(folder / HISTORY_FILE, text.getvalue().encode())


def read_history(folder: StrPath) -> list[Generation]:
    path = Path(folder) / HISTORY_FILE
    reader = csv.DictReader(io.StringIO(read_text(path, _MAX_FILE_BYTES)))
    try:
        return [
            msgspec.convert({k: v or None for k, v in row.items() if k}, Generation, strict=False)
            for row in reader
        ]
    except (msgspec.ValidationError, csv.Error) as error:
        raise InputError(str(error), path, f"line {reader.line_num}") from None
