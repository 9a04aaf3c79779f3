"""`pilotlab film schlieren`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from pilotlab.cli.options import Force, Json, Threads
from pilotlab.cli.output import compile_status, console, finish, say
from pilotlab.core.errors import InputError
from pilotlab.core.wording import counted

_SAMPLES, _SIZE, _LIGHT, _PICTURES = "What the samples are", "Size and shape", "Light", "Pictures"
_LISTS = {  # how many numbers each may have, and an example
    "spacing": ((1, 2, 3), "metres, as one number, or one for each axis, as in 0.001,0.001,0.002"),
    "direction": ((3,), "three numbers, such as 1,0,2"),
    "region": ((4, 6), "four or six numbers, such as -1,2,0,1.5"),
}


class Quantity(StrEnum):
    INDEX = "index"
    DENSITY = "density"
    ELECTRON_DENSITY = "electron_density"


class Unit(StrEnum):
    M = "m"
    CM = "cm"
    MM = "mm"
    UM = "um"
    NM = "nm"
    IN = "in"


class Axis(StrEnum):
    X = "x"
    Y = "y"
    Z = "z"


class Stop(StrEnum):
    KNIFE = "knife"
    CIRCULAR = "circular"
    DARK_FIELD = "dark_field"
    MAGNITUDE = "magnitude"


def _option(
    panel: str, metavar: str | None, text: str, default: str | bool = True, *flags: str
) -> Any:
    return typer.Option(
        *flags,
        metavar=metavar,
        help=text,
        show_default=default,
        rich_help_panel=panel,
        case_sensitive=False,
    )


def schlieren(
    volumes: Annotated[
        list[Path],
        typer.Argument(
            metavar="VOLUME",
            help="A NumPy, NRRD, VTK, CGNS, PLOT3D, Exodus, HDF5, MATLAB or TIFF file."
            " Several, or a folder of them, are a time series.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")],
    array: Annotated[
        str | None, _option(_SAMPLES, "NAME", "Which of the file's arrays.", "by its name")
    ] = None,
    quantity: Annotated[
        Quantity | None,
        _option(
            _SAMPLES,
            None,
            "Refractive index, density in kg/m³, or electrons in a m³.",
            "by the array's name, or else index",
        ),
    ] = None,
    gladstone_dale: Annotated[
        float, _option(_SAMPLES, "K", "n = 1 + K density, in m³/kg. The default is air's.")
    ] = 2.26e-4,
    pressure: Annotated[
        str | None,
        _option(_SAMPLES, "NAME|PA", "For an ideal gas's density: an array, or one value."),
    ] = None,
    temperature: Annotated[
        str | None,
        _option(_SAMPLES, "NAME|K", "For an ideal gas's density: an array, or one value."),
    ] = None,
    gas_constant: Annotated[
        float, _option(_SAMPLES, "R", "Of that gas, in J/(kg K). The default is air's.")
    ] = 287.05,
    solid: Annotated[
        str | None, _option(_SAMPLES, "NAME", "An array that is 1 in opaque bodies.")
    ] = None,
    ambient_index: Annotated[
        float | None,
        _option(_SAMPLES, "N", "Round the volume.", "its boundary value, or 1 round a plasma"),
    ] = None,
    grid: Annotated[
        Path | None,
        _option(_SAMPLES, "FILE", "The grid of a PLOT3D solution.", "found by its name"),
    ] = None,
    spacing: Annotated[
        str | None,
        _option(
            _SIZE,
            "M",
            "Metres between samples: one number, or one for each axis, as X,Y,Z.",
            "the file's",
            "--spacing",
        ),
    ] = None,
    unit: Annotated[
        Unit | None,
        _option(_SIZE, None, "Of the file's lengths, or of the spacing.", "the file's, or else m"),
    ] = None,
    depth: Annotated[
        float | None, _option(_SIZE, "M", "Extrude a plane across a test section this deep.")
    ] = None,
    axisymmetric: Annotated[
        bool, _option(_SIZE, None, "Revolve a plane.", True, "--axisymmetric")
    ] = False,
    symmetry_axis: Annotated[
        Axis | None,
        _option(_SIZE, None, "What it is revolved about.", "the one that the plane shows"),
    ] = None,
    region: Annotated[
        str | None,
        _option(
            _SIZE,
            "X0,X1,Y0,Y1[,Z0,Z1]",
            "The part to show, in the file's lengths.",
            "all but a far field",
        ),
    ] = None,
    resolution: Annotated[
        int | None,
        _option(
            _SIZE, "N", "Pixels along the longer side, where a mesh is resampled.", "by its cells"
        ),
    ] = None,
    axis: Annotated[
        Axis | None,
        _option(_LIGHT, None, "The light runs along this axis.", "z, or across a plane"),
    ] = None,
    direction: Annotated[str | None, _option(_LIGHT, "X,Y,Z", "Or it runs this way.")] = None,
    wavelength: Annotated[
        float | None, _option(_LIGHT, "M", "Needed for a plasma. It adds an interferogram.")
    ] = None,
    refine: Annotated[int, _option(_LIGHT, "N", "Trace N x N rays for each cell.")] = 1,
    stop: Annotated[
        Stop, _option(_PICTURES, None, "What stands in the focus, or the deflection's magnitude.")
    ] = Stop.KNIFE,
    knife_angle: Annotated[
        float,
        _option(_PICTURES, "DEG", "Deflection this way brightens: 0 is to the right, 90 upwards."),
    ] = 0.0,
    cutoff: Annotated[
        float, _option(_PICTURES, "F", "The share of the light that the knife stops.")
    ] = 0.5,
    stop_radius: Annotated[
        float | None,
        _option(_PICTURES, "RAD", "Of a circular or dark-field stop.", "half the full scale"),
    ] = None,
    full_scale: Annotated[
        float | None,
        _option(
            _PICTURES,
            "RAD",
            "The deflection that takes the picture to black or white.",
            "the series' peak, without its few extreme rays",
        ),
    ] = None,
    screen_distance: Annotated[
        float | None,
        _option(
            _PICTURES, "M", "From the volume to the shadowgraph's screen.", "just short of caustics"
        ),
    ] = None,
    fringes: Annotated[
        float, _option(_PICTURES, "N", "Upright fringes across an undisturbed interferogram.")
    ] = 0.0,
    background: Annotated[
        Path | None,
        _option(_PICTURES, "PICTURE", "Show it as the flow distorts it, with its displacement."),
    ] = None,
    background_distance: Annotated[
        float | None,
        _option(_PICTURES, "M", "From the volume to that picture.", "where it moves 3 pixels"),
    ] = None,
    bits: Annotated[int, _option(_PICTURES, "8|16", "For each pixel of the grey pictures.")] = 8,
    figure: Annotated[
        bool,
        _option(
            _PICTURES, None, "Add a figure with axes and scales, as PNG and PDF.", True, "--figure"
        ),
    ] = False,
    fps: Annotated[float, _option(_PICTURES, "N", "Of a series' videos.")] = 24.0,
    threads: Threads = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Turn a simulated flow into deflections, optical paths, schlieren and shadowgraphs."""
    options = {name: _parsed(name, value) for name, value in locals().items() if name != "as_json"}
    from pilotlab.film.folder import figures_of
    from pilotlab.film.schlieren import render_schlieren

    with console.status("Tracing") as status, compile_status():
        result = render_schlieren(
            **options, on_frame=lambda count: status.update(f"Traced frame {count}")
        )
    frames = counted(result.frames, "frame")
    lines = [
        f"The peak deflection is {result.peak_deflection_rad:.4g} rad, and the peak optical path"
        f" difference {result.peak_opd_m:.4g} m.",
        f"The ambient index is {result.ambient_index:.8g}.",
        f"The full scale is {result.full_scale_rad:.4g} rad, and the shadowgraph's screen"
        f" is {result.screen_distance_m:.4g} m away.",
    ]
    if result.background_distance_m:
        lines.append(f"The background is {result.background_distance_m:.4g} m away.")
    for note in result.notes:
        say(note, style="yellow")
    figures = figures_of(result)
    for name in ("interferogram", "background", "figures"):
        figures.pop(name, None)
    finish(figures, as_json, lines=[*result.assumed, *lines, f"Wrote {frames} to {out}"])


def _parsed(name: str, value: Any) -> Any:
    if isinstance(value, StrEnum):
        return value.value
    if value is None or name not in (*_LISTS, "pressure", "temperature"):
        return value
    try:
        numbers = [float(word) for word in value.split(",")]
    except ValueError:
        numbers = []
    if name not in _LISTS:
        return numbers[0] if len(numbers) == 1 else value
    if len(numbers) not in _LISTS[name][0]:
        raise InputError(f"must be {_LISTS[name][1]}", place=name)
    return numbers if len(numbers) > 1 else numbers[0]
