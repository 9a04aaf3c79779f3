"""A series of volumes, from its first trace to its result."""

import pickle
from collections.abc import Sequence
from typing import IO, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from pilotlab.core.wording import counted
from pilotlab.files.folder import OutputFolder
from pilotlab.film.flow.background import DEFAULT_SHIFT_PX, pattern_pixel_m
from pilotlab.film.flow.bench import Bench, look
from pilotlab.film.flow.deflections import arrays_of
from pilotlab.film.flow.doubts import doubts
from pilotlab.film.flow.instruments import (
    Named,
    Picture,
    Strengths,
    both_png,
    contrast,
    strengths_of,
)
from pilotlab.film.flow.placing import axis_name
from pilotlab.film.flow.prints import Instruments, Prints, Scales, Traced
from pilotlab.film.flow.shadow import pixel_of
from pilotlab.film.folder import check_room
from pilotlab.film.readers.series import Series
from pilotlab.film.readers.volume import (
    Quantity,
    Volume,
)

_BYTES_PER_RAY = 55  # in a frame's arrays and pictures


class SchlierenResult(msgspec.Struct, frozen=True, kw_only=True):
    """The views of a volume or a series. A notebook shows the last frame's two pictures.

    `schlieren[n]` and `shadowgraph[n]` are frame n's pictures as rows of integers, as are
    `interferogram[n]` and `background[n]` if they were asked for, and `arrays[n]` has its arrays by
    name. A result that was written to a folder reads them from there; any other has its Matplotlib
    `figures` too. `assumed` says in words how the samples were understood.
    """

    out: str | None
    frames: int
    rays: int
    lost_rays: int
    blocked_rays: int
    bent_rays: int
    trace_cpu_s: float
    quantity: Quantity
    size_m: tuple[float, ...]
    pixel_m: float
    times: tuple[float | None, ...]
    ambient_index: float
    peak_deflection_rad: float
    peak_opd_m: float
    full_scale_rad: float
    screen_distance_m: float
    background_distance_m: float | None
    assumed: tuple[str, ...]
    notes: tuple[str, ...]
    schlieren: Sequence[Picture]
    shadowgraph: Sequence[Picture]
    interferogram: Sequence[Picture]
    background: Sequence[Picture]
    figures: Sequence[Any]
    arrays: Sequence[Named]

    def __repr__(self) -> str:
        peak, place = f"up to {self.peak_deflection_rad:.3g} rad", self.out or "memory"
        return f"<SchlierenResult: {counted(self.frames, 'frame')}, {peak}, in {place}>"

    def _repr_png_(self) -> bytes:
        scales = self.full_scale_rad, self.screen_distance_m
        return both_png(self.schlieren[-1], self.shadowgraph[-1], *scales)


class Run:
    """Frames are traced first and pictured afterwards, since they share one contrast."""

    def __init__(
        self, bench: Bench, tools: Instruments, folder: OutputFolder | None, spool: IO[bytes]
    ) -> None:
        self._bench, self._tools, self._folder, self._spool = bench, tools, folder, spool
        self._strengths, self._notes = np.zeros(4), dict[str, None]()
        self._totals: dict[str, Any] = dict.fromkeys(
            ("rays", "lost_rays", "blocked_rays", "bent_rays"), 0
        )
        self._cpu_s, self._checked_frames = 0.0, 0
        self._first: dict[str, Any] = {}  # what the result says of the first frame
        self._pattern_pixel_m = 0.0
        self.times: list[float | None] = []

    def trace(self, volume: Volume, least_frames: int, threads: int | None) -> None:
        placed, seen = look(volume, self._bench, threads)
        arrays, gas = arrays_of(seen), placed.lattice.substance
        if least_frames > self._checked_frames:
            names, frame_bytes = (
                self._tools.file_names(least_frames),
                seen.opd.size * _BYTES_PER_RAY,
            )
            check_room(self._folder, names, least_frames, frame_bytes)
            self._checked_frames = least_frames
        pixel_m, blocked = pixel_of(arrays), int(seen.blocked.sum())
        self._notes |= dict.fromkeys(doubts(placed, bool(self._bench.quantity)))
        if not self.times:
            self._bench = replace(
                self._bench, ambient_index=seen.ambient_index, quantity=gas.quantity
            )
            self._first = {"size_m": placed.size_m, "pixel_m": pixel_m, "assumed": placed.said}
            if self._tools.pattern is not None:
                self._pattern_pixel_m = pattern_pixel_m(self._tools.pattern, arrays)
        if wavelength_m := self._bench.wavelength_m:
            steps = np.hypot(seen.deflection_x, seen.deflection_y) * pixel_m / wavelength_m
            if (steps + abs(self._bench.fringes) / len(seen.x_m) > 0.5).any():
                self._notes["Some fringes are finer than the pixels; `refine=` adds more."] = None
        counts = seen.opd.size, int(np.isnan(seen.opd).sum()) - blocked, blocked, seen.bent_rays
        for name, count in zip(self._totals, counts, strict=True):
            self._totals[name] += count
        self._strengths = np.maximum(self._strengths, strengths_of(arrays))
        self._cpu_s += seen.trace_cpu_s
        self.times.append(volume.time)
        (x, y, _), half = placed.lattice.corner_m, pixel_m / 2
        extent = x + seen.x_m[0] - half, x + seen.x_m[-1] + half
        extent_m = *extent, y + seen.y_m[-1] - half, y + seen.y_m[0] + half
        names_of_axes = axis_name(placed.view[:, 0]), axis_name(placed.view[:, 1])
        pickle.dump(Traced(arrays, extent_m, names_of_axes, volume.time), self._spool, 5)

    def finish(self, series: Series) -> SchlierenResult:
        bench, strengths = self._bench, Strengths(*self._strengths.tolist())
        full_scale_rad, distance_m = contrast(strengths)
        behind_m = DEFAULT_SHIFT_PX * self._pattern_pixel_m / full_scale_rad
        scales = Scales(
            bench.full_scale_rad or full_scale_rad,
            bench.screen_distance_m or distance_m,
            bench.background_distance_m or behind_m or None,
        )
        prints = Prints(self._folder, self._tools, scales)
        self._spool.seek(0)
        for _ in self.times:
            prints.add(pickle.load(self._spool))
        prints.write_videos(bench.fps)
        notes = [*series.notes, *self._notes]
        if lost := self._totals["lost_rays"]:
            notes.append(
                f"{lost:,} rays did not get through. They are NaN in the arrays, and black."
            )
        if self._totals["blocked_rays"] > 0.9 * self._totals["rays"]:
            notes.append("Solids stop nearly all the light. Another `axis=` may show more.")
        self._first["assumed"] = (*series.said, *self._first["assumed"])
        assert bench.quantity
        assert bench.ambient_index
        return SchlierenResult(
            out=str(self._folder.path) if self._folder else None,
            frames=len(self.times),
            trace_cpu_s=self._cpu_s,
            quantity=bench.quantity,
            times=tuple(self.times),
            ambient_index=bench.ambient_index,
            peak_deflection_rad=strengths.peak_rad,
            peak_opd_m=strengths.peak_opd_m,
            notes=tuple(notes),
            schlieren=prints.pictures["schlieren"],
            shadowgraph=prints.pictures["shadowgraph"],
            interferogram=prints.pictures.get("interferogram", ()),
            background=prints.pictures.get("background", ()),
            figures=prints.figures,
            arrays=prints.arrays,
            **(self._totals | scales._asdict() | self._first),
        )
