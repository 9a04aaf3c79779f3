"""The `pilotlab race` group."""

from pilotlab.cli import (
    race_evaluate,
    race_export,
    race_generate,
    race_gpu,
    race_logs,
    race_record,
    race_route,
    race_track,
    race_train,
)
from pilotlab.cli.help import group

app = group(
    race_train.train,
    race_record.record,
    race_evaluate.evaluate,
    race_export.deploy,
    race_export.export_policy,
    race_logs.import_,
    race_logs.identify,
    race_route.route,
    race_generate.generate,
    race_gpu.check_gpu,
    race_track.track,
    help="Evolve, record and plan for race cars.",
)
