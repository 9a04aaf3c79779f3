"""What commands print: the result on standard output, everything else on standard error."""

import io
import json
import math
import os
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import msgspec
import typer
from rich.cells import cell_len
from rich.console import Console

from pilotlab.cli.flags import with_flags

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130

_PROSE_KEYS = ("assumed", "note", "notes", "reason", "detail")

COMPILING = "Compiling for this machine, first run only ..."

# File names such as `[red].csv` must print as they are. A progress bar's TextColumn ignores
# this setting and needs its own `markup=False`.
console = Console(stderr=True, markup=False, emoji=False, highlight=False)


def spell_out_what_cannot_be_encoded() -> None:
    """As in a code page such as cp1252, in which Windows writes redirected output."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error always is


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a file cannot steer the terminal."""
    return "".join(
        char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text
    )


def say(message: str, style: str | None = None) -> None:
    """Print a line on standard error, above any progress bar and with paths left unbroken."""
    console.print(printable(with_flags(message)), style=style, soft_wrap=True)


def finish(
    result: msgspec.Struct | Mapping[str, Any],
    as_json: bool,
    *,
    lines: Iterable[str] | None = None,
    ok: bool = True,
) -> None:
    """Print a command's result, and exit with status 1 unless it is `ok`.

    Without `as_json` it prints `lines`, or else one line for each field of the result.
    Call it after any progress bar has closed: a live bar captures standard output.
    """
    fields = msgspec.to_builtins(result, enc_hook=os.fspath)
    if as_json:
        # In ASCII, which reads the same in UTF-8 and in any code page, and keeps any file's name.
        typer.echo(json.dumps(_flagged(fields), separators=(",", ":")))
    else:
        for line in _aligned(fields) if lines is None else lines:
            typer.echo(printable(with_flags(line)))
    if not ok:
        raise typer.Exit(EXIT_FAILED)


def table_lines(rows: Sequence[Sequence[str]], text_columns: Container[int]) -> Iterator[str]:
    """The `text_columns` are set to the left, and all others to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = enumerate(zip(row, gaps, strict=True))
        yield "  ".join(c + gap if i in text_columns else gap + c for i, (c, gap) in cells).rstrip()


@contextmanager
def compile_status() -> Iterator[None]:
    """Say so while Numba compiles what the cache lacks, here or in a process that we wait for."""
    from numba.core import event

    from pilotlab.kernel.turns import WAITING

    spinner = ExitStack()
    depth = 0  # compiling a kernel compiles its callees, each with events of its own
    announced = False

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            nonlocal depth, announced
            depth += 1
            if console.is_interactive and depth == 1:
                spinner.enter_context(console.status(COMPILING))
            elif not console.is_interactive and not announced:
                say(COMPILING)
                announced = True

        def on_end(self, _: object) -> None:
            nonlocal depth
            depth -= 1
            if depth == 0:
                spinner.close()

    with (
        spinner,
        event.install_listener("numba:compile", Listener()),
        event.install_listener(WAITING, Listener()),
    ):
        yield


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Call what it yields with the work done and its total. On a terminal, that shows a bar."""
    from rich.progress import Progress

    bar = Progress(console=console, transient=True, disable=not console.is_interactive)
    task = bar.add_task(label)

    def show(done: float, total: float = 1) -> None:
        bar.update(task, completed=done, total=total)
        if done < total:
            bar.start()
        elif bar.live.is_started:
            bar.stop()  # or it would capture what is printed next

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def _flagged(value: Any, is_prose: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _flagged(item, key in _PROSE_KEYS) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flagged(item, is_prose) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return with_flags(value) if is_prose and isinstance(value, str) else value


def _aligned(fields: Mapping[str, Any]) -> list[str]:
    rows = list(_rows(fields))
    width = max((len(name) for name, _ in rows), default=0)
    return [f"{name:<{width}}  {_readable(value)}" for name, value in rows]


def _rows(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _rows(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _readable(value: object) -> str:
    match value:
        case None | []:
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.6g}"
        case [*items]:
            return ", ".join(map(_readable, items))
    return str(value)
