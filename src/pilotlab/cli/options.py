"""Options that mean the same in every command, such as `as_json: Json = False`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from pilotlab.core.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]

Force = Annotated[bool, typer.Option("--force", help="Replace earlier results.")]

Threads = Annotated[
    int | None,
    typer.Option(
        "--threads", min=1, metavar="N", help="Use at most N threads.", show_default="every core"
    ),
]

RecordingOut = Annotated[Path, typer.Option("--out", metavar="FILE.mcap", help="The recording.")]


def parse_size(text: str | None) -> tuple[int, int] | None:
    """The value of `--size WxH`."""
    if text is None:
        return None
    if not (sides := re.fullmatch(r"([0-9]{1,6})\s*[xX]\s*([0-9]{1,6})", text.strip())):
        raise InputError("must be a width and a height, such as 1280x720", place="size")
    return int(sides[1]), int(sides[2])
