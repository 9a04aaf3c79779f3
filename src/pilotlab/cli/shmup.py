"""The `pilotlab shmup` group."""

import typer

from pilotlab.cli import shmup_trace

app = typer.Typer(no_args_is_help=True, help="Fly and playtest scrolling shooters.")
app.add_typer(shmup_trace.app)
