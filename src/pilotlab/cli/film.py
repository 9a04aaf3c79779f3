"""The `pilotlab film` group."""

import typer

app = typer.Typer(no_args_is_help=True, help="Render through media that bend light.")
