"""Turn traced frames into their pictures, arrays, figures and videos."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.video import encode_png, write_video
from pilotlab.files.folder import OutputFolder
from pilotlab.film.flow.background import seen_pattern
from pilotlab.film.flow.instruments import (
    Named,
    Picture,
    Stop,
    grey,
    in_bytes,
    interferogram,
    schlieren,
)
from pilotlab.film.flow.shadow import Floats, shadowgraph
from pilotlab.film.folder import ARRAYS_FILE, PerFrame

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURE_FILE, _VIDEO_FILE = "{}-{{:04}}.png", "{}.mp4"
_FIGURE_FILES = ("figure-{:04}.png", "figure-{:04}.pdf")
_REFERENCE_FILE = "background-reference.png"
_VIDEO_SIDE_PX = 4096
_ANGLES = {"rad": 1.0, "mrad": 1e-3, "µrad": 1e-6, "nrad": 1e-9}


class Instruments(NamedTuple):
    stop: Stop
    knife_angle_deg: float
    cutoff: float
    stop_radius_rad: float | None
    wavelength_m: float | None
    fringes: float
    pattern: Floats | None
    bits: int
    figure: bool

    @property
    def views(self) -> list[str]:
        asked = {"interferogram": self.wavelength_m, "background": self.pattern}
        return ["schlieren", "shadowgraph", *(name for name in asked if asked[name] is not None)]

    def file_names(self, frames: int) -> list[str]:
        names = [ARRAYS_FILE, *map(_PICTURE_FILE.format, self.views), *_FIGURE_FILES * self.figure]
        names += map(_VIDEO_FILE.format, self.views * (frames > 1))
        return names + [_REFERENCE_FILE] * (self.pattern is not None)


class Scales(NamedTuple):
    full_scale_rad: float
    screen_distance_m: float
    background_distance_m: float | None


class Traced(NamedTuple):
    arrays: Named
    extent_m: tuple[float, ...]  # left, right, bottom and top, in the file's own coordinates
    axis_names: tuple[str, str]
    time: float | None


class Prints:
    def __init__(self, folder: OutputFolder | None, tools: Instruments, scales: Scales) -> None:
        self._folder, self._tools, self._scales = folder, tools, scales
        self._extents: list[tuple[float, ...]] = []
        self.arrays = PerFrame[Named](folder, ARRAYS_FILE)
        self.pictures = {
            view: PerFrame[Picture](folder, _PICTURE_FILE.format(view)) for view in tools.views
        }
        self.figures: list[Figure] = []  # only where there is no folder

    def add(self, frame: Traced) -> None:
        tools, scales, arrays = self._tools, self._scales, dict(frame.arrays)
        arrays["shadowgraph"] = shadowgraph(arrays, scales.screen_distance_m)
        stop = tools.stop, tools.knife_angle_deg, tools.cutoff, tools.stop_radius_rad
        shown = {"schlieren": schlieren(arrays, scales.full_scale_rad, *stop)}
        shown["shadowgraph"] = 0.5 * arrays["shadowgraph"]
        if tools.wavelength_m:
            shown["interferogram"] = interferogram(arrays, tools.wavelength_m, tools.fringes)
        if tools.pattern is not None and scales.background_distance_m:
            plain, shown["background"], moved = seen_pattern(
                tools.pattern, arrays, scales.background_distance_m
            )
            arrays |= moved
            if self._folder and not self.arrays:
                self._folder.write(_REFERENCE_FILE, encode_png(self._picture(plain)))
        if tools.figure:
            self._add_figure(frame, shown)
        self.arrays.append(arrays)
        self._extents.append(frame.extent_m)
        for view, brightness in shown.items():
            self.pictures[view].append(self._picture(brightness))

    def write_videos(self, fps: float) -> None:
        if self._folder and len(self.arrays) > 1:
            for view, pictures in self.pictures.items():
                frames = _on_one_canvas(pictures, self._extents)
                write_video(self._folder.file(_VIDEO_FILE.format(view)), frames, fps)

    def _picture(self, brightness: Floats) -> Picture:
        return grey(brightness, self._tools.bits if brightness.ndim == 2 else 8)

    def _add_figure(self, frame: Traced, shown: dict[str, Floats]) -> None:
        from pilotlab.film.flow.figure import Panel, draw_figure, figure_bytes

        tools, (full_scale_rad, distance_m, _) = self._tools, self._scales
        unit = next((name for name, rad in _ANGLES.items() if full_scale_rad >= rad), "nrad")
        full, angle = full_scale_rad / _ANGLES[unit], tools.knife_angle_deg
        towards = {0: frame.axis_names[0], 90: frame.axis_names[1]}.get(angle, f"{angle:g}°")  # type: ignore[call-overload]
        knife = 2 * full * (tools.cutoff - 1), 2 * full * tools.cutoff
        title, *bar = {
            "knife": ("Schlieren, knife edge", f"Deflection towards {towards} ({unit})", *knife),
            "magnitude": ("Numerical schlieren", f"Deflection ({unit})", full, 0),
            "circular": ("Schlieren, circular stop", "Light that passes", 0, 1),
            "dark_field": ("Schlieren, dark field", "Light that passes", 0, 1),
        }[tools.stop]
        shadow = f"Shadowgraph, screen at {distance_m:.3g} m"
        panels = [
            Panel(title, shown["schlieren"], *bar),  # type: ignore[arg-type]
            Panel(shadow, shown["shadowgraph"], "Relative intensity", 0, 2),
        ]
        if tools.wavelength_m:
            title = f"Interferogram, {1e9 * tools.wavelength_m:.5g} nm"
            panels.append(Panel(title, shown["interferogram"], "Relative intensity", 0, 1))
        time = None if frame.time is None else f"t = {frame.time:g}"
        figure = draw_figure(panels, frame.extent_m, frame.axis_names, time)
        if not self._folder:
            self.figures.append(figure)
            return
        for name in _FIGURE_FILES:
            self._folder.write(name.format(len(self.arrays)), figure_bytes(figure, name[-3:]))


def _on_one_canvas(
    pictures: Sequence[Picture], extents: Iterable[tuple[float, ...]]
) -> Iterator[NDArray[np.uint8]]:
    """In colour and at one scale, even if the volume moves or grows."""
    sides = np.array(list(extents))
    left, right, bottom, top = (
        sides[:, 0].min(),
        sides[:, 1].max(),
        sides[:, 2].min(),
        sides[:, 3].max(),
    )
    pixel_m = (sides[0, 1] - sides[0, 0]) / pictures[0].shape[1]
    pixel_m = max(pixel_m, max(right - left, top - bottom) / _VIDEO_SIDE_PX)
    x = left + pixel_m * (np.arange(max(round((right - left) / pixel_m), 1)) + 0.5)
    y = top - pixel_m * (np.arange(max(round((top - bottom) / pixel_m), 1)) + 0.5)
    for picture, own in zip(pictures, sides, strict=True):
        framed = np.pad(np.atleast_3d(in_bytes(picture)), ((1, 1), (1, 1), (0, 0)))
        rows = _pixels_at((own[3] - y) / (own[3] - own[2]), picture.shape[0])
        columns = _pixels_at((x - own[0]) / (own[1] - own[0]), picture.shape[1])
        yield np.broadcast_to(framed[rows][:, columns], (len(y), len(x), 3))


def _pixels_at(shares: Floats, count: int) -> NDArray[Any]:
    """In a picture with a black frame round it."""
    return np.asarray(np.clip(np.floor(shares * count), -1, count) + 1, int)
