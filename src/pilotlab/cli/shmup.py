"""The `pilotlab shmup` group."""

import typer

from pilotlab.cli import (
    shmup_attach,
    shmup_compare,
    shmup_emulate,
    shmup_play,
    shmup_playtest,
    shmup_trace,
)

app = typer.Typer(no_args_is_help=True, help="Fly and playtest scrolling shooters.")
app.command()(shmup_play.play)
app.command()(shmup_play.generate)
app.command()(shmup_compare.compare)
app.command()(shmup_compare.profile)
app.command()(shmup_playtest.playtest)
app.command()(shmup_attach.attach)
app.command()(shmup_emulate.emulate)
app.command()(shmup_trace.trace)
