"""`pilotlab shmup playtest`."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pilotlab import shmup
from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import EXIT_BAD_INPUT, compile_status, console, finish, say, table_lines
from pilotlab.core.errors import InputError

if TYPE_CHECKING:
    from pilotlab.shmup.lab.playtest.results import PatternResult, Playtest


def _option(panel: str, name: str, metavar: str, text: str, default: str | bool) -> Any:
    return typer.Option(
        name, metavar=metavar, help=text, show_default=default, rich_help_panel=panel
    )


_arena, _log = partial(_option, "Arena"), partial(_option, "Logs")


def playtest(
    patterns: Annotated[
        list[str],
        typer.Argument(
            metavar="PATTERN", help="BulletML files, CSV logs, folders of them or bundled names."
        ),
    ],
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="For the report and the recordings.")
    ],
    ranks: Annotated[
        list[float] | None,
        typer.Option("--rank", metavar="R", help="From 0 to 1; repeat it.", show_default="0.5"),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(
            "--frames", metavar="N", help="To survive.", show_default="until it has ended"
        ),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="The seed of $rand.")] = 0,
    tries: Annotated[
        int, typer.Option("--tries", metavar="N", help="Seeds for each player model.")
    ] = 10,
    require: Annotated[
        str | None,
        typer.Option("--require", metavar="survivable", help="Exit with 1 unless every one is."),
    ] = None,
    preset: Annotated[
        str | None,
        _arena(
            "--preset",
            "GAME",
            "noiz2sa, rrootage, parsec47, tumiki-fighters or val-and-rick.",
            False,
        ),
    ] = None,
    field: Annotated[str | None, _arena("--field", "WxH", "In pixels.", "320x480")] = None,
    start: Annotated[str | None, _arena("--start", "X,Y", "Of the ship.", "160,400")] = None,
    emitter: Annotated[str | None, _arena("--emitter", "X,Y", "With y down.", "160,100")] = None,
    emitter_direction: Annotated[
        float | None, _arena("--emitter-direction", "DEG", "Clockwise from up.", "180")
    ] = None,
    emitter_speed: Annotated[
        float | None,
        _arena("--emitter-speed", "S", "In the pattern's units.", "0, or 1 where shots need it"),
    ] = None,
    bullet_margin: Annotated[
        float | None, _arena("--bullet-margin", "PX", "How far outside bullets live on.", "128")
    ] = None,
    margin: Annotated[
        float | None, _arena("--margin", "PX", "From the ship's centre to the edges.", "4")
    ] = None,
    ship_speed: Annotated[float | None, _arena("--ship-speed", "PX", "A frame.", "4")] = None,
    focus_speed: Annotated[
        float | None, _arena("--focus-speed", "PX", "0 for no focus button.", "half")
    ] = None,
    fast_diagonals: Annotated[
        bool, _arena("--fast-diagonals", "", "Full speed along both axes at once.", False)
    ] = False,
    ship_shape: Annotated[
        str | None, _arena("--ship-shape", "SHAPE", "circle or box.", "circle")
    ] = None,
    ship_radius: Annotated[
        float | None, _arena("--ship-radius", "PX", "For a box, half its side.", "2")
    ] = None,
    bullet_shape: Annotated[
        str | None, _arena("--bullet-shape", "SHAPE", "circle or box.", "circle")
    ] = None,
    bullet_radius: Annotated[
        list[str] | None,
        _arena("--bullet-radius", "[LABEL=]PX", "Repeat it for labels; LABEL=0 is harmless.", "3"),
    ] = None,
    speed_scale: Annotated[
        float | None, _arena("--speed-scale", "PX", "A frame, for a pattern's speed of 1.", "1")
    ] = None,
    repeat_frames: Annotated[
        int | None,
        _arena("--repeat-frames", "N", "A script that ends within so many starts again.", "0"),
    ] = None,
    log_origin: Annotated[
        str | None,
        _log("--log-origin", "X,Y", "Where its 0,0 is: pixels, center or bottom-left.", "a corner"),
    ] = None,
    log_scale: Annotated[
        float | None, _log("--log-scale", "PX", "In one of its units.", "1")
    ] = None,
    y_up: Annotated[
        bool | None,
        _log("--y-up/--y-down", "", "Its y points up from the bottom, or down.", "down"),
    ] = None,
    threads: Threads = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find out whether bullet patterns can be survived, by whom, and how narrowly."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    if require is not None and require.lower() != "survivable":
        raise InputError("the only requirement is 'survivable'", place="require")
    columns = "Playtesting", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
    task = bar.add_task("")

    def show(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done == 0:  # the compiler's message has gone
            shown.enter_context(bar)

    with compile_status(), ExitStack() as shown:
        result = shmup.playtest_patterns(
            patterns,
            out,
            ranks=ranks or 0.5,
            frames=frames,
            seed=seed,
            tries=tries,
            preset=preset,
            field=field,
            start=start,
            emitter=emitter,
            emitter_direction=emitter_direction,
            emitter_speed=emitter_speed,
            bullet_margin=bullet_margin,
            margin=margin,
            ship_speed=ship_speed,
            focus_speed=focus_speed,
            fast_diagonals=fast_diagonals,
            ship_shape=ship_shape,
            ship_radius=ship_radius,
            bullet_shape=bullet_shape,
            bullet_radius=bullet_radius,
            speed_scale=speed_scale,
            repeat_frames=repeat_frames,
            log_origin=log_origin,
            log_scale=log_scale,
            y_up=y_up,
            threads=threads,
            force=force,
            on_progress=show,
        )
    for note in result.notes:
        say(note)
    errors = [each.detail for each in result.patterns if each.verdict == "error"]
    for message in dict.fromkeys(errors):
        say(message)
    for each in result.patterns:
        if each.verdict == "unknown":
            say(f"{each.name}: {each.detail}")
    finish(result, as_json, lines=_lines(result), ok=not require or result.all_survivable)
    if len(errors) == len(result.patterns):
        raise typer.Exit(EXIT_BAD_INPUT)


def _lines(result: "Playtest") -> Iterator[str]:
    from pilotlab.shmup.lab.playtest.wording import DIFFICULTY, HEADINGS, rules_text

    rows = [list(HEADINGS), *map(_cells, result.by_difficulty())]
    yield from table_lines(rows, text_columns=range(len(HEADINGS)))
    yield ""
    yield f"{result.counts_text()}. Hit box: the largest radius that survived, in pixels."
    yield DIFFICULTY
    yield "Novice, skilled and expert are models of players: the runs that each survived."
    yield f"Seed {result.seed}. {rules_text(result.rules)}"
    yield f"Wrote {result.report}"


def _cells(each: "PatternResult") -> list[str]:
    from pilotlab.shmup.lab.playtest.wording import table_cells

    return [each.name.replace("\n", " "), *table_cells(each)]
