"""The `pilotlab race` group."""

import typer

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

app = typer.Typer(no_args_is_help=True, help="Evolve, record and plan for race cars.")
app.command()(race_train.train)
app.command()(race_record.record)
app.command()(race_evaluate.evaluate)
app.command()(race_export.deploy)
app.command()(race_export.export_policy)
app.command("import")(race_logs.import_)
app.command()(race_logs.identify)
app.command()(race_route.route)
app.command()(race_generate.generate)
app.command()(race_gpu.check_gpu)
app.command()(race_track.track)
