"""`pilotlab shmup trace`."""

import typer

app = typer.Typer()
