"""Options that mean the same in every command, such as `as_json: Json = False`."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]

Force = Annotated[bool, typer.Option("--force", help="Replace earlier results.")]

Threads = Annotated[
    int | None,
    typer.Option(
        "--threads", min=1, metavar="N", help="Use at most N threads.", show_default="every core"
    ),
]
