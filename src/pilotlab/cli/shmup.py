"""The `pilotlab shmup` group."""

from pilotlab.cli import (
    shmup_attach,
    shmup_compare,
    shmup_emulate,
    shmup_play,
    shmup_playtest,
    shmup_trace,
)
from pilotlab.cli.help import group

app = group(
    shmup_play.play,
    shmup_play.generate,
    shmup_compare.compare,
    shmup_compare.profile,
    shmup_playtest.playtest,
    shmup_attach.attach,
    shmup_emulate.emulate,
    shmup_trace.trace,
    help="Fly and playtest scrolling shooters.",
)
