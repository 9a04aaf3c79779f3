"""`pilotlab film schlieren`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import compile_status, console, finish, say
from pilotlab.core.errors import InputError

_PICTURES = "Pictures"


class Quantity(StrEnum):
    INDEX = "index"
    DENSITY = "density"


class Axis(StrEnum):
    X = "x"
    Y = "y"
    Z = "z"


def schlieren(
    volumes: Annotated[
        list[Path],
        typer.Argument(
            metavar="VOLUME...",
            help="A .npy, .nrrd or .vti file. Several, or a folder of them, are a time series.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")],
    spacing: Annotated[
        str | None,
        typer.Option(
            "--spacing",
            metavar="M",
            help="Metres between samples: one number, or three as X,Y,Z.",
            show_default="the file's",
        ),
    ] = None,
    quantity: Annotated[
        Quantity, typer.Option(case_sensitive=False, help="Refractive index, or density in kg/m³.")
    ] = Quantity.INDEX,
    gladstone_dale: Annotated[
        float, typer.Option(metavar="K", help="n = 1 + K density, in m³/kg. The default is air's.")
    ] = 2.26e-4,
    ambient_index: Annotated[
        float | None,
        typer.Option(metavar="N", help="Round the volume.", show_default="its boundary value"),
    ] = None,
    array: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which array of a .vti file.")
    ] = None,
    axis: Annotated[
        Axis, typer.Option(case_sensitive=False, help="The light runs along this axis.")
    ] = Axis.Z,
    refine: Annotated[int, typer.Option(metavar="N", help="Trace N x N rays for each cell.")] = 1,
    knife_angle: Annotated[
        float,
        typer.Option(
            metavar="DEG",
            help="Deflection this way brightens: 0 is to the right, 90 upwards.",
            rich_help_panel=_PICTURES,
        ),
    ] = 0.0,
    cutoff: Annotated[
        float,
        typer.Option(
            metavar="F",
            help="The share of the light that the knife stops.",
            rich_help_panel=_PICTURES,
        ),
    ] = 0.5,
    full_scale: Annotated[
        float | None,
        typer.Option(
            metavar="RAD",
            help="The deflection that adds half of the full brightness.",
            show_default="the series' peak",
            rich_help_panel=_PICTURES,
        ),
    ] = None,
    screen_distance: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="From the volume to the shadowgraph's screen.",
            show_default="just short of caustics",
            rich_help_panel=_PICTURES,
        ),
    ] = None,
    fps: Annotated[
        float, typer.Option(metavar="N", help="Of a series' videos.", rich_help_panel=_PICTURES)
    ] = 24.0,
    threads: Threads = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Turn a simulated volume into deflections, optical paths, schlieren and shadowgraphs."""
    from pilotlab.film.folder import figures_of
    from pilotlab.film.schlieren import render_schlieren

    with console.status("Tracing") as status, compile_status():
        result = render_schlieren(
            volumes,
            out,
            spacing=None if spacing is None else _three(spacing),
            quantity=quantity.value,
            gladstone_dale=gladstone_dale,
            ambient_index=ambient_index,
            array=array,
            axis=axis.value,
            refine=refine,
            knife_angle=knife_angle,
            cutoff=cutoff,
            full_scale=full_scale,
            screen_distance=screen_distance,
            fps=fps,
            threads=threads,
            force=force,
            on_frame=lambda count: status.update(f"Traced frame {count}"),
        )
    for note in result.notes:
        say(note, style="yellow")
    frames = f"{result.frames} frames" if result.frames > 1 else "1 frame"
    lines = [
        f"The peak deflection is {result.peak_deflection_rad:.4g} rad, and the peak optical path"
        f" difference {result.peak_opd_m:.4g} m.",
        f"The ambient index is {result.ambient_index:.8g}.",
        f"The knife's full scale is {result.full_scale_rad:.4g} rad, and the shadowgraph's screen"
        f" is {result.screen_distance_m:.4g} m away.",
        f"Wrote {frames} to {out}",
    ]
    finish(figures_of(result), as_json, lines=lines)


def _three(spacing: str) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, spacing.split(",") if "," in spacing else [spacing] * 3)
    except ValueError:
        cause = "must be metres, as one number such as 0.001, or three such as 0.001,0.001,0.002"
        raise InputError(cause, place="spacing") from None
    return x, y, z
