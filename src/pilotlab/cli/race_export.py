"""`pilotlab race deploy` and `export-policy`."""

from pathlib import Path
from typing import Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json
from pilotlab.cli.output import finish

_Policy = Annotated[
    str,
    typer.Argument(metavar="POLICY", help="A policy file, a training folder or a bundled name."),
]


def deploy(
    policy: _Policy,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the car.")],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a driver for a real car: driver.py, which needs only NumPy."""
    result = race.deploy_policy(policy, out, force=force)
    fields = {"out": result.out, "policy_hash": result.policy_hash, "files": list(result.files)}
    finish(fields, as_json, lines=[f"Wrote {out / 'driver.py'}."])


def export_policy(
    policy: _Policy,
    out: Annotated[Path, typer.Option("--out", metavar="FILE.onnx", help="The model.")],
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
    result = race.export_policy(policy, out, gemm=gemm, force=force)
    lines = [
        f"Wrote {out}.",
        f"Input 'readings':  {', '.join(result.inputs)}",
        f"Output 'controls': {', '.join(result.outputs)}",
    ]
    keys = ("out", "policy_hash", "inputs", "outputs")
    finish({key: getattr(result, key) for key in keys}, as_json, lines=lines)
