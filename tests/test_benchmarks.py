"""`make bench` has a row for everything that users call."""

import inspect
import re

import typer

import pilotlab
from benchmarks.entries import calls
from benchmarks.entries.commands import COMMANDS, ON_REQUEST
from benchmarks.entries.requests import REQUESTS
from pilotlab.cli.main import app
from pilotlab.inspector.calls import CALLS


def leaves(command, words=""):
    if not hasattr(command, "commands"):
        return [words]
    return [
        leaf for name, each in command.commands.items() for leaf in leaves(each, f"{words}{name} ")
    ]


def test_every_command_has_a_row():
    timed = [f"{command.words} " for command in COMMANDS + ON_REQUEST]
    commands = leaves(typer.main.get_command(app))
    lacking = [words for words in commands if not any(row.startswith(words) for row in timed)]
    assert lacking == ["view "]  # which the inspector's rows serve


def test_every_python_call_has_a_row():
    faces = {"": pilotlab, "race.": pilotlab.race, "shmup.": pilotlab.shmup, "film.": pilotlab.film}
    public = {
        prefix + name
        for prefix, face in faces.items()
        for name in face.__all__
        if name.islower() and name not in ("race", "shmup", "film")
    }
    timed = {command.call for command in COMMANDS + ON_REQUEST}
    assert public - timed - set(re.findall(r'"([\w.]+)[",]', inspect.getsource(calls))) == set()


def test_every_request_of_the_inspector_has_a_row():
    assert {name.split()[1].rstrip(",") for name, _, _ in REQUESTS} == set(CALLS)
