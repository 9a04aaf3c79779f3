"""`pilotlab race track`."""

import typer

app = typer.Typer()
