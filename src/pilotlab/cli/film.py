"""The `pilotlab film` group."""

from pilotlab.cli import film_render, film_schlieren
from pilotlab.cli.help import group

app = group(
    film_render.render, film_schlieren.schlieren, help="Render through media that bend light."
)
