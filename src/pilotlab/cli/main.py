"""The `pilotlab` command: its command groups, and how a failure becomes an exit status.

Commands import the API inside their function, so that `--help` loads no Numba, NumPy or Shapely.
"""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from pilotlab import __version__
from pilotlab.cli import demo, film, race, runs, shmup, view
from pilotlab.cli.flags import error_with_flags, use_flags_of
from pilotlab.cli.help import group
from pilotlab.cli.output import (
    EXIT_BAD_INPUT,
    EXIT_FAILED,
    EXIT_INTERRUPTED,
    say,
    spell_out_what_cannot_be_encoded,
)
from pilotlab.core.errors import InputError, UnavailableError

app = group(
    demo.demo,
    view.view,
    runs.verify,
    runs.export,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(race.app, name="race")
app.add_typer(shmup.app, name="shmup")
app.add_typer(film.app, name="film")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"pilotlab {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train, plan and inspect machine pilots in deterministic worlds."""


def main(args: Sequence[str] | None = None) -> None:
    """Run one command (by default the process's arguments) and exit with its status."""
    atexit.register(gc.freeze)  # the last sweeps of Numba's objects are a fifth of a short command
    spell_out_what_cannot_be_encoded()
    command = typer.main.get_command(app)
    use_flags_of(command, sys.argv[1:] if args is None else args)
    try:
        command(args, prog_name="pilotlab")
    except InputError as error:
        _fail(f"error: {error_with_flags(error)}", EXIT_BAD_INPUT)
    except UnavailableError as error:
        _fail(f"unavailable: {error}", EXIT_FAILED)
    except OSError as error:
        file = f"{error.filename}: " if error.filename else ""
        _fail(f"error: {file}{error.strerror or error}", EXIT_BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)


def _fail(message: str, status: int) -> NoReturn:
    say(message, style="red")
    sys.exit(status)
