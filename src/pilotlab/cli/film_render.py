"""`pilotlab film render`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab.cli.options import Force, Json, Threads, parse_size
from pilotlab.cli.output import compile_status, console, finish, say
from pilotlab.core.wording import counted

if TYPE_CHECKING:
    from pilotlab.film.output import FilmResult
    from pilotlab.film.render import Frame

_SCHEDULER = "Scheduler (experimental)"
_DRIVE = "A race recording"


class Mode(StrEnum):
    OFF = "off"
    OBSERVE = "observe"
    REORDER = "reorder"
    PRIORS = "priors"


class View(StrEnum):
    ONBOARD = "onboard"
    CHASE = "chase"


def render(
    scene: Annotated[
        str,
        typer.Argument(
            metavar="SCENE",
            help="A scene file; lens, mirage, black_hole, plume, curved_minimal or"
            " curved_minimal_backdrop; or a race recording or training folder, to film the drive.",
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
            help="Smooth with N x N more rays a pixel (in a drive, at edges); 1 for none.",
            show_default="the scene's",
        ),
    ] = None,
    fps: Annotated[
        float | None,
        typer.Option("--fps", metavar="N", help="Frames a second.", show_default="the scene's"),
    ] = None,
    arrays: Annotated[
        bool | None,
        typer.Option(help="Write each frame's arrays.", show_default="on; off for a long drive"),
    ] = None,
    record: Annotated[bool, typer.Option(help="Write the recording, film.mcap.")] = True,
    view: Annotated[
        View | None,
        typer.Option(
            case_sensitive=False,
            help="From over the bonnet, or from behind.",
            show_default="onboard",
            rich_help_panel=_DRIVE,
        ),
    ] = None,
    start: Annotated[
        float | None,
        typer.Option(
            "--start",
            metavar="S",
            help="Begin S seconds into the drive.",
            show_default="0",
            rich_help_panel=_DRIVE,
        ),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            "--seconds",
            metavar="S",
            help="Film S seconds, or to the drive's end.",
            show_default="5",
            rich_help_panel=_DRIVE,
        ),
    ] = None,
    haze: Annotated[
        float | None,
        typer.Option(
            "--haze",
            metavar="DROP",
            help="How far the index drops at the road; 0 for no hot air.",
            show_default="0.0013",
            rich_help_panel=_DRIVE,
        ),
    ] = None,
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
            help="Preview: do this share of the work, where it shows most, and fill in the rest.",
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
    """Trace a scene or a recorded drive into pictures, arrays, a video and a recording."""
    from pilotlab.film.folder import figures_of
    from pilotlab.film.schedule.logs import log_line
    from pilotlab.runs.film_sources import film_recording

    def report(frame: "Frame", total: int) -> None:
        for band in frame.bands if log else ():
            say(log_line(band))
        if log or (frame.summary.mode != "off" and (budget is None or scheduler or priors)):
            say(log_line(frame.summary))
        status.update(f"Traced frame {frame.number + 1} of {total}")

    with console.status("Tracing") as status, compile_status():
        result = film_recording(
            scene,
            out,
            view=view and view.value,
            start=start,
            seconds=seconds,
            haze=haze,
            frames=frames,
            size=parse_size(size),
            antialias=antialias,
            fps=fps,
            scheduler=scheduler and scheduler.value,
            priors=priors,
            budget=budget,
            subtile_width=subtile_width,
            arrays=arrays,
            record=record,
            threads=threads,
            force=force,
            on_frame=report,
        )
    for note in result.notes:
        say(note, style="yellow")
    finish(figures_of(result), as_json, lines=_summary(result, out))


def _summary(result: "FilmResult", out: Path) -> Iterator[str]:
    frames = counted(len(result.frames), "frame")
    yield f"Traced {result.rays:,} rays in {frames}, in {result.trace_cpu_s:.3g} CPU-seconds."
    if any(frame.filled_pixels is not None for frame in result.frames):
        filled = sum(frame.filled_pixels or 0 for frame in result.frames)
        yield f"This is a preview: {filled:,} more pixels were filled in, and are marked `stale`."
    yield f"Wrote {result.video or out / 'frame-0000.png'}, and the rest beside it."
