"""The `pilotlab film` group."""

import typer

from pilotlab.cli import film_render, film_schlieren

app = typer.Typer(no_args_is_help=True, help="Render through media that bend light.")
app.command()(film_render.render)
app.command()(film_schlieren.schlieren)
