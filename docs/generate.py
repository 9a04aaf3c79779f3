"""`python -m docs.generate` writes the pages of the reference that come from the code."""

import inspect
import re
from collections.abc import Iterator
from enum import EnumType
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import typer

from pilotlab.cli.help import argument_name
from pilotlab.cli.main import app
from pilotlab.race.record.exchange import exchange_schema

DOCS = Path(__file__).parent
FACES = ("pilotlab", "pilotlab.race", "pilotlab.shmup", "pilotlab.film")

NOTICE = "<!-- Written by `python -m docs.generate`. Edit the code, not this page. -->"
COMMANDS = """\
Every command that finishes takes `--json`, and then prints exactly one JSON object on standard
output. Progress goes to standard error. The exit status is 0 when the work is done, 1 when a check
failed or an answer is unavailable, 2 for bad input, and 130 after Ctrl-C. A track, level, scene,
pattern, car or policy is a path or a bundled name."""
PYTHON = """\
`import pilotlab` gives these names. Any other module is private, although those that the manual of
0.2.0 showed stay where they were. A call takes a name, a path or a loaded object, and it writes
files only when it is given `out=`. Its keywords are named as the [command's flags](commands.md)
are."""


def pages() -> dict[Path, str]:
    root = typer.main.get_command(app)
    commands = ["# Commands", NOTICE, COMMANDS, *command_sections(root, "pilotlab")]
    faces = [part for face in FACES for part in face_section(import_module(face))]
    return {
        DOCS / "reference/commands.md": "\n\n".join(commands) + "\n",
        DOCS / "reference/python.md": "\n\n".join(["# Python API", NOTICE, PYTHON, *faces]) + "\n",
        DOCS / "exchange.schema.json": exchange_schema(),
    }


def command_sections(command: Any, name: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, child in command.commands.items():
            yield from command_sections(child, f"{name} {word}")
        return
    yield f"## {name}"
    yield inspect.cleandoc(command.help)
    rows = [parameter_row(each) for each in command.params if each.name != "as_json"]
    yield "\n".join(["| Option | Meaning | Default |", "|---|---|---|", *rows])


def parameter_row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        spelling = argument_name(parameter)
    else:
        spelling = " / ".join([*parameter.opts, *parameter.secondary_opts])
        spelling += "" if parameter.is_flag else f" {parameter.metavar or value_of(parameter)}"
    default = getattr(parameter.default, "value", parameter.default)
    if parameter.required:
        default = "required"
    elif isinstance(parameter.show_default, str):
        default = parameter.show_default
    elif isinstance(default, bool):
        default = "on" if default else ""
    cells = (f"`{spelling}`", parameter.help or "", "" if default is None else str(default))
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def value_of(parameter: Any) -> str:
    kind = parameter.type_descriptor.annotation
    choices = [each.value for each in kind] if isinstance(kind, EnumType) else get_args(kind)
    return "|".join(choices) or "N"


def face_section(face: ModuleType) -> Iterator[str]:
    yield f"## {face.__name__}"
    yield inspect.cleandoc(face.__doc__)
    members = {name: getattr(face, name) for name in face.__all__}
    for name, member in sorted(members.items(), key=lambda pair: inspect.isclass(pair[1])):
        if not inspect.ismodule(member):
            if not member.__doc__:
                raise ValueError(f"{face.__name__}.{name} has no docstring")
            yield f"### {face.__name__}.{name}"
            yield from described(name, member)


def described(name: str, member: Any) -> Iterator[str]:
    is_error = inspect.isclass(member) and issubclass(member, Exception)
    if not is_error:
        yield f"`{name}{brief_signature(member)}`"
    yield inspect.cleandoc(member.__doc__)
    if inspect.isclass(member) and (lines := list(method_lines(member))):
        yield "\n".join(lines)


def method_lines(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        if inspect.isfunction(function) and not name.startswith("_"):
            call = brief_signature(function) if function is member else ""
            text = " ".join((function.__doc__ or "").split())
            yield f"- `{name}{call}`" + (f": {text}" if text else "")


def brief_signature(member: Any) -> str:
    """Without types, which an editor shows better, and whose spelling varies with Python's."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(member).parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    unreadable = r"<[^<>]*(<lambda>[^<>]*)?>|array\([^()]*\)"  # defaults, as Python prints them
    return re.sub(unreadable, "...", str(inspect.Signature(parameters)))


if __name__ == "__main__":
    for path, text in pages().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
