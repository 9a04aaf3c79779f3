"""The options that put boxes and opponents on the road, such as `obstacles: Obstacles = 0`."""

from pathlib import Path
from typing import Annotated, Any

import typer

_PANEL = "Traffic"


def _count(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="N", help=text, show_default="0", rich_help_panel=_PANEL)


OBSTACLES = _count("--obstacles", "Scatter boxes, which always leave a way through.")
OPPONENTS = _count("--opponents", "Add slower cars, which follow lines and do not react.")

Obstacles = Annotated[int, OBSTACLES]
Opponents = Annotated[int, OPPONENTS]
TrafficSeed = Annotated[int, _count("--traffic-seed", "Picks the traffic's places and speeds.")]
Placements = Annotated[
    int,
    typer.Option(
        "--placements",
        metavar="N",
        help="Drive each track N times, each with the next traffic seed.",
        rich_help_panel=_PANEL,
    ),
]
Replays = Annotated[
    list[Path] | None,
    typer.Option(
        "--replay",
        metavar="RECORDING",
        help="Let an opponent repeat this drive or imported log. Give it once for each.",
        rich_help_panel=_PANEL,
    ),
]
