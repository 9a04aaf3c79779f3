import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec
import numba
import pytest
from rich.console import Console
from rich.progress import Progress

from pilotlab import __version__
from pilotlab.cli import output
from pilotlab.cli.main import app
from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import COMPILING, compile_status, finish, say
from pilotlab.core.errors import InputError, UnavailableError

WALK_ALL_HELP = """
import contextlib, sys, typer.main
from pilotlab.cli.main import app, main

def walk(command, words):
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
    for name, child in getattr(command, "commands", {}).items():
        walk(child, [*words, name])

walk(typer.main.get_command(app), [])
sys.exit(", ".join({"numba", "numpy", "shapely"} & set(sys.modules)) or 0)
"""


class Result(msgspec.Struct):
    out: Path
    lap_s: float | None
    clean: bool
    decision_ms: dict[str, float]


RESULT = Result(Path("[red]a.mcap"), None, True, {"mean": 1 / 3})


@pytest.fixture
def probe(monkeypatch):
    """Registers a function as the command `probe` for one test."""
    monkeypatch.setattr(app, "registered_commands", list(app.registered_commands))
    return app.command("probe")


def test_no_help_page_loads_a_heavy_library():
    done = subprocess.run([sys.executable, "-c", WALK_ALL_HELP], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"Usage" in done.stdout


def test_a_narrow_help_page_spells_every_flag_under_its_heading(run_cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    page = run_cli("view", "--help").stdout
    options, track = page.split("The track:")
    assert page.startswith("Usage: pilotlab view [OPTIONS] [PATH...]")
    assert "--prediction-reuse / --no-prediction-reuse" in options
    assert "--start X,Y,HEADING" in track
    assert "..." not in run_cli("--help").stdout.partition("Commands:")[2]


def test_the_package_runs_as_a_module():
    printed = subprocess.check_output([sys.executable, "-m", "pilotlab", "--version"], text=True)
    assert printed == f"pilotlab {__version__}\n"


def test_an_unknown_command_is_bad_input(run_cli):
    result = run_cli("[/nonsense]")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "[/nonsense]" in result.stderr


def test_a_result_is_one_json_object_or_readable_lines(run_cli, probe):
    @probe
    def command(as_json: Json = False):
        say("working on [/bold] :car:")
        finish(RESULT, as_json)

    result = run_cli("probe", "--json")
    assert (result.exit_code, result.stderr) == (0, "working on [/bold] :car:\n")
    assert result.json == {
        "out": "[red]a.mcap",
        "lap_s": None,
        "clean": True,
        "decision_ms": {"mean": 1 / 3},
    }
    assert run_cli("probe").stdout.splitlines() == [
        "out               [red]a.mcap",
        "lap_s             none",
        "clean             yes",
        "decision_ms.mean  0.333333",
    ]


def test_a_failed_check_prints_its_result_and_exits_with_1(run_cli, probe):
    @probe
    def command(as_json: Json = False):
        finish({"identical": False}, as_json, lines=["differs at tick 7"], ok=False)

    plain, as_json = run_cli("probe"), run_cli("probe", "--json")
    assert (plain.exit_code, plain.stdout) == (1, "differs at tick 7\n")
    assert (as_json.exit_code, as_json.json) == (1, {"identical": False})


def test_shared_options(run_cli, probe):
    @probe
    def command(force: Force = False, threads: Threads = None):
        finish({"force": force, "threads": threads}, as_json=True)

    assert run_cli("probe").json == {"force": False, "threads": None}
    assert run_cli("probe", "--force", "--threads", 3).json == {"force": True, "threads": 3}
    assert run_cli("probe", "--threads", 0).exit_code == 2


@pytest.mark.parametrize(
    ("error", "exit_code", "message"),
    [
        (InputError("too wide", "[/a].csv", "line 3"), 2, "error: [/a].csv: line 3: too wide\n"),
        (InputError("bad", "\x1b[2J\udcff.csv"), 2, "error: \\x1b[2J\\udcff.csv: bad\n"),
        (InputError("bad", "long name " * 20), 2, f"error: {'long name ' * 20}: bad\n"),
        (UnavailableError("no GPU"), 1, "unavailable: no GPU\n"),
        (OSError(errno.ENOSPC, "No space left", "a.mcap"), 2, "error: a.mcap: No space left\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
    ids=["markup", "escapes", "long", "unavailable", "full disk", "ctrl-c"],
)
def test_a_failure_is_a_short_message_and_a_status(run_cli, probe, error, exit_code, message):
    @probe
    def command():
        raise error

    result = run_cli("probe")
    assert (result.exit_code, result.stdout, result.stderr) == (exit_code, "", message)


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    double = numba.njit(lambda x: 2 * x)
    with compile_status():
        double(1)
        double(1.0)
    assert capsys.readouterr() == ("", f"{COMPILING}\n")
    with compile_status():
        double(2)
    assert capsys.readouterr() == ("", "")


def test_the_compile_status_shares_a_terminal_with_a_progress_bar(monkeypatch):
    screen = io.StringIO()
    terminal = Console(file=screen, force_terminal=True, force_interactive=True, _environ={})
    monkeypatch.setattr(output, "console", terminal)

    def redraw(progress):
        start = screen.tell()
        progress.refresh()
        return screen.getvalue()[start:]

    with compile_status(), Progress(console=terminal, auto_refresh=False) as progress:
        progress.add_task("training")
        with numba.core.event.trigger_event("numba:compile"):
            with numba.core.event.trigger_event("numba:compile"):
                pass
            during = redraw(progress)
        after = redraw(progress)
    assert ("training" in during, COMPILING in during) == (True, True)
    assert ("training" in after, COMPILING in after) == (True, False)


def test_output_in_a_windows_code_page_has_no_traceback_and_its_json_is_ascii(tmp_path):
    def run(*words):
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run([sys.executable, *words], env=env, capture_output=True, check=True)

    assert run("-c", WALK_ALL_HELP).stdout.decode("cp1252").count("Usage") > 20
    out = tmp_path / "трасса é 🏁.toml"
    command = ["-m", "pilotlab", "shmup", "generate", "--seed", "1", "--out", out, "--force"]
    assert r"\u0430 é \U0001f3c1.toml" in run(*command).stdout.decode("cp1252")
    assert str(out) in json.loads(run(*command, "--json").stdout.decode("ascii")).values()
