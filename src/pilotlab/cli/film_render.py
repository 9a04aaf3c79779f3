"""`pilotlab film render`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import compile_status, console, finish, say
from pilotlab.core.errors import InputError

if TYPE_CHECKING:
    from pilotlab.film.output import FilmResult
    from pilotlab.film.render import Frame
    from pilotlab.film.scene import Scene

_SCHEDULER = "Scheduler (experimental)"


class Mode(StrEnum):
    OFF = "off"
    OBSERVE = "observe"
    REORDER = "reorder"
    PRIORS = "priors"


def render(
    scene: Annotated[
        str,
        typer.Argument(
            metavar="SCENE",
            help="A scene file, or lens, mirage, black_hole, plume or curved_minimal.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")],
    frames: Annotated[
        int | None,
        typer.Option("--frames", metavar="N", help="Render N frames.", show_default="the scene's"),
    ] = None,
    size: Annotated[
        str | None,
        typer.Option("--size", metavar="WxH", help="The film's size.", show_default="the scene's"),
    ] = None,
    antialias: Annotated[
        int | None,
        typer.Option(
            "--antialias",
            metavar="N",
            help="Smooth the picture with N x N more rays a pixel; 1 for none.",
            show_default="the scene's",
        ),
    ] = None,
    arrays: Annotated[bool, typer.Option(help="Write each frame's arrays.")] = True,
    record: Annotated[bool, typer.Option(help="Write the recording, film.mcap.")] = True,
    scheduler: Annotated[
        Mode | None,
        typer.Option(
            case_sensitive=False,
            help="The order of subtiles inside each band.",
            show_default="off",
            rich_help_panel=_SCHEDULER,
        ),
    ] = None,
    priors: Annotated[
        Path | None,
        typer.Option(
            "--priors",
            metavar="FILE",
            help="Begin with these priors, if the file exists, and save them there.",
            rich_help_panel=_SCHEDULER,
        ),
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(
            "--budget",
            metavar="SHARE",
            help="Preview: trace this share of each band, and keep the rest from the frame before.",
            rich_help_panel=_SCHEDULER,
        ),
    ] = None,
    subtile_width: Annotated[
        int | None,
        typer.Option(
            "--subtile-width",
            metavar="PIXELS",
            help="How wide a subtile is.",
            show_default="the scene's, or 8",
            rich_help_panel=_SCHEDULER,
        ),
    ] = None,
    log: Annotated[
        bool,
        typer.Option("--log", help="Also print each band's line.", rich_help_panel=_SCHEDULER),
    ] = False,
    threads: Threads = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Trace a scene's curved rays into pictures, arrays, a video and a recording."""
    from pilotlab.film.scene_file import load_scene

    loaded = _with_film(load_scene(scene), size, antialias=antialias, subtile_width=subtile_width)

    from pilotlab.film.output import render_film
    from pilotlab.film.schedule.logs import log_line

    def report(frame: "Frame", total: int) -> None:
        for band in frame.bands if log else ():
            say(log_line(band))
        if log or frame.summary.mode != "off":
            say(log_line(frame.summary))
        status.update(f"Traced frame {frame.number + 1} of {total}")

    with console.status("Tracing") as status, compile_status():
        result = render_film(
            loaded,
            out,
            frames=frames,
            scheduler=scheduler and scheduler.value,
            priors=priors,
            budget=budget,
            arrays=arrays,
            record=record,
            threads=threads,
            force=force,
            on_frame=report,
        )
    for note in result.notes:
        say(note, style="yellow")
    finish(result, as_json, lines=_summary(result))


def _with_film(scene: "Scene", size: str | None, **settings: int | None) -> "Scene":
    if size is not None:
        try:
            settings["width"], settings["height"] = map(int, size.lower().split("x"))
        except ValueError:
            raise InputError("must be like 640x360", place="--size") from None
    given = {key: value for key, value in settings.items() if value is not None}
    return msgspec.structs.replace(scene, film=msgspec.structs.replace(scene.film, **given))


def _summary(result: "FilmResult") -> Iterator[str]:
    count = len(result.frames)
    frames = f"{count} frames" if count > 1 else "1 frame"
    yield f"Traced {result.rays:,} rays in {frames}, in {result.trace_cpu_s:.3g} CPU-seconds."
    if stale := sum(frame.stale_subtiles for frame in result.frames):
        yield f"This is a preview: {stale:,} subtiles are stale, kept from earlier frames."
    yield f"Wrote {result.video or Path(result.out) / 'frame-0000.png'}, and the rest beside it."
