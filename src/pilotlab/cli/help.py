"""Help pages in plain text, since Typer's tables cut long flags short in 80 columns."""

from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand


class _Command(TyperCommand):
    """Keeps the headings that options are given as `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        parameters: list[Any] = self.get_params(ctx)
        for parameter in parameters:
            spelling, meaning = parameter.get_help_record(ctx)
            if parameter.param_type_name == "argument":
                sections["Arguments"].append((argument_name(parameter), meaning))
            else:
                heading = parameter.rich_help_panel or "Options"
                sections.setdefault(heading, []).append((spelling, meaning))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        spelt = (
            argument_name(each) if each.required else f"[{argument_name(each)}]"
            for each in arguments
        )
        return ["[OPTIONS]", *spelt]


def argument_name(parameter: Any) -> str:
    return f"{parameter.metavar or parameter.name.upper()}{'' if parameter.nargs == 1 else '...'}"


def group(*commands: Callable[..., None], **settings: Any) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, **settings)
    for command in commands:
        name = command.__name__.rstrip("_").replace("_", "-")
        summary = (command.__doc__ or "").partition("\n\n")[0]  # given, it is listed whole
        app.command(name, cls=_Command, short_help=summary)(command)
    return app
