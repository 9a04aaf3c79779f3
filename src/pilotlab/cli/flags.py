"""The library names its parameters, and the command line shows their flags instead.

A message spells a parameter as `name=` or `name=value` in backticks. Each command calls its own
parameters as its Python call does, so Typer's declarations are the only table.
"""

import re
from collections.abc import Sequence
from typing import Any

from pilotlab.core.errors import InputError

_PARAMETER = re.compile(r"`([a-z][a-z0-9_]*)=([^`]*)`")

_running: dict[str, Any] = {}  # the parameters of the command that runs, by name


def use_flags_of(command: Any, args: Sequence[str]) -> None:
    for word in args:
        command = getattr(command, "commands", {}).get(word, command)
    _running.clear()
    for parameter in command.params:  # `finish_at`, say, is named so as not to hide a function
        _running[parameter.opts[0].lstrip("-")] = parameter
    _running.update({parameter.name: parameter for parameter in command.params})


def with_flags(text: str) -> str:
    return _PARAMETER.sub(lambda found: _flag(*found.groups()), text)


def error_with_flags(error: InputError) -> str:
    is_parameter = error.file is None and error.place in _running
    place = _flag(error.place) if error.place and is_parameter else error.place
    return str(InputError(error.cause, error.file, place))


def _flag(name: str, value: str = "") -> str:
    parameter = _running.get(name)
    if parameter and parameter.param_type_name == "argument":
        return str(parameter.metavar or name.upper())
    if value == "False" and parameter and parameter.secondary_opts:
        return str(parameter.secondary_opts[0])
    prefix = "--no-" if value == "False" else "--"
    flag = parameter.opts[0] if parameter else prefix + name.replace("_", "-")
    return flag if value in ("", "True", "False") else flag + " " + value.strip("'\"")
