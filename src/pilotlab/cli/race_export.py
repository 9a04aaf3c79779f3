"""`pilotlab race deploy` and `export-policy`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish
from pilotlab.cli.race_options import PolicyName


def deploy(
    policy: PolicyName,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the car.")],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a driver for a real car: driver.py, which needs only NumPy, and a ROS 2 package."""
    result = race.deploy_policy(policy, out, force=force)
    lines = [
        f"Wrote {out / 'driver.py'}, and the ROS 2 package {out / 'pilotlab_driver'}.",
        f"The car's lidar must see {result.half_view_deg:g} degrees to either side.",
    ]
    fields = {key: getattr(result, key) for key in ("out", "policy_hash", "half_view_deg")}
    finish(fields | {"files": list(result.files)}, as_json, lines=lines)


def export_policy(
    policy: PolicyName,
    out: Annotated[Path, typer.Option("--out", metavar="FILE.onnx", help="The model.")],
    scan: Annotated[
        bool,
        typer.Option(
            "--scan", help="Go from a laser scan to a steering angle and a speed, and fail safe."
        ),
    ] = False,
    gemm: Annotated[
        bool,
        typer.Option(
            "--gemm", help="Use Gemm and Softsign, for small runtimes; last digits then differ."
        ),
    ] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a policy as an ONNX model, with its input scaling and its sensor layout."""
    result = race.export_policy(policy, out, scan=scan, gemm=gemm, force=force)
    lines = [f"Wrote {out}."]
    if scan:
        lines.append("Output 'command': the steering angle and the speed")
    else:
        lines.append(f"Input 'readings':  {', '.join(result.inputs)}")
        lines.append(f"Output 'controls': {', '.join(result.outputs)}")
    keys = ("out", "policy_hash", "inputs", "outputs")
    finish({key: getattr(result, key) for key in keys}, as_json, lines=lines)
