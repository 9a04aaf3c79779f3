"""One measurement beside its peer's, and the table that such rows make."""

from collections.abc import Iterable
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table


class Row(NamedTuple):
    work: str
    unit: str  # of the rates, each CPU-second
    ours: float
    peer: str
    theirs: float | None  # None where the peer is not installed
    note: str = ""


def print_rows(rows: Iterable[Row]) -> None:
    table = Table(
        "Work", "A CPU-second", "pilotlab", "Peer", "Its rate", "Ratio", "", box=box.SIMPLE
    )
    for column in (2, 4, 5):
        table.columns[column].justify = "right"
    for row in rows:
        theirs = figure(row.theirs) if row.theirs else "not installed"
        ratio = figure(row.ours / row.theirs) if row.theirs else ""
        table.add_row(row.work, row.unit, figure(row.ours), row.peer, theirs, ratio, row.note)
    Console(width=200, markup=False).print(table)


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"
