"""A race recording as footage: the car from above and, annotated, what it sensed and did."""

import math

import numpy as np
from numpy.typing import NDArray

from pilotlab.core import picture
from pilotlab.core.footage import Footage, Shot
from pilotlab.core.video import Drawing
from pilotlab.race.lab.draw import CAR, OPPONENT, Body, Painter, Trail, Viewport, blend
from pilotlab.race.lab.recorded_traffic import bodies_at
from pilotlab.race.record.columns import ray_names
from pilotlab.race.record.logs import DriveLog
from pilotlab.race.record.recording import RaceRecording
from pilotlab.race.sim.rules import SPEED
from pilotlab.race.track.model import MAX_EXTENT_M

CARD = f"{picture.SURFACE}e6"
MARGIN_PT = 14
BLENDED = "motion blended between samples"

_TRAIL_SAMPLES = 3000
_INSET_PT = (150, 112)
_CONTROLS = (
    ("Steering", "steering", "#f5a65b"),
    ("Throttle", "throttle", picture.GOOD),
    ("Brake", "brake", picture.BAD),
    ("Boost", "boost", "#f27fc0"),
)
_SPEED_CONTROLS = (_CONTROLS[0], ("Target", "speed", picture.GOOD), _CONTROLS[-1])
_COUNTERS = (("Ticks at a wall", "contacts", picture.BAD),)
_TRAFFIC_COUNTERS = (
    ("Ticks at a wall", "wall_contacts", picture.BAD),
    ("Ticks at a box", "obstacle_contacts", picture.BAD),
    ("Ticks at a car", "opponent_contacts", picture.BAD),
    ("Overtakes", "overtakes", OPPONENT),
)
_MARKS = (("contacts", picture.BAD), ("overtakes", OPPONENT), ("laps", picture.GOOD))


def recording_footage(recording: RaceRecording, shot: Shot) -> Footage:
    scene = _Scene(recording, shot)
    notes = ["Recorded drive", *[BLENDED] * shot.options.smooth, *["cut short"] * recording.cut]
    marks = [
        (float(scene.times_s[sample]), colour)
        for column, colour in _MARKS
        for sample in scene.rises(column)
    ]
    return Footage(float(scene.times_s[-1]), scene.picture, " · ".join(notes), tuple(marks))


def sample_at(times_s: NDArray[np.float64], time_s: float) -> int:
    """The last sample at or before that time, which may carry a rounding error."""
    return max(0, int(np.searchsorted(times_s, time_s + 1e-9, "right")) - 1)


def draw_title(canvas: picture.Canvas, title: str, subtitle: str) -> None:
    canvas.text(MARGIN_PT + 2, 29, title if len(title) <= 40 else f"{title[:39]}…", 17, bold=True)
    canvas.text(MARGIN_PT + 2, 46, subtitle, 11.5, picture.MUTED)


class _Scene:
    def __init__(self, recording: RaceRecording, shot: Shot) -> None:
        self._log, self._columns, self._smooth = (
            recording.log,
            recording.columns,
            shot.options.smooth,
        )
        self._follows = shot.options.camera != "whole"
        times_s = self._floats("time_s")
        self.times_s = times_s - times_s[0]
        places, track = np.column_stack([self._floats("x_m"), self._floats("y_m")]), self._log.track
        self._origin = np.array(track.origin) if track else places[0]
        self._poses = np.column_stack([self._local(places), self._floats("heading_rad")])
        self._pieces = np.nan_to_num(self._floats("piece"), nan=-1).astype(np.intp)
        self._contacts = self.rises("contacts")
        extent = [*self._poses[:, :2].min(axis=0), *self._poses[:, :2].max(axis=0)]
        self._painter = Painter(track, shot.size_px, unit=shot.unit, extent=extent)
        self._inset = self._small_map()

    def rises(self, counter: str) -> NDArray[np.intp]:
        return np.flatnonzero(np.diff(self._floats(counter), prepend=0) > 0)

    def picture(self, time_s: float, annotated: bool) -> Drawing:
        painter, canvas, log = self._painter, self._painter.canvas, self._log
        sample = sample_at(self.times_s, time_s)
        after = min(sample + 1, len(self.times_s) - 1) if self._smooth else sample
        span_s = self.times_s[after] - self.times_s[sample]
        share = (time_s - self.times_s[sample]) / span_s if span_s else 0.0
        x, y, heading = blend(self._poses[sample], self._poses[after], share)
        others = list(filter(None, bodies_at(log, sample, share, tuple(self._origin))))
        car = Body(x, y, heading, log.car_length_m, log.car_width_m, int(self._pieces[sample]))
        room = (170, 40, canvas.width - 200, canvas.height - 65)
        camera = painter.follow(car) if self._follows else painter.overview(room)
        behind = slice(max(0, sample - _TRAIL_SAMPLES), sample + 1)
        if annotated:
            trail = Trail(self._poses[behind, :2], self._pieces[behind])
            painter.draw([*others, self._with_rays(car, sample)], camera, [trail])
            self._draw_contacts(camera, behind)
            self._draw_readouts(sample)
        else:
            painter.draw([*others, car], camera)
        if self._follows and log.track:
            self._draw_inset(car, others)
        subtitle = self._annotations() if annotated else self._outcome()
        draw_title(canvas, log.track.name if log.track else "No track recorded", subtitle)
        return canvas.rgba

    def _floats(self, column: str) -> NDArray[np.float64]:
        """NaN where it was not recorded."""
        return np.array(self._columns.get(column, [None] * len(self._log.frames)), np.float64)

    def _value(self, column: str, sample: int) -> float | None:
        value = self._columns[column][sample] if column in self._columns else None
        return None if value is None else float(value)

    def _local(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        local: NDArray[np.float64] = places - self._origin
        return local.clip(-4 * MAX_EXTENT_M, 4 * MAX_EXTENT_M)

    def _annotations(self) -> str:
        if not isinstance(self._log, DriveLog):
            return "Driven path, as recorded"
        rays = ", rays" if "sensor_x_m" in self._columns and ray_names(self._log) else ""
        return f"Driven path{rays} and controls, as recorded"

    def _outcome(self) -> str:
        if not isinstance(self._log, DriveLog):
            return "A log of poses"
        summary = self._log.summary
        if summary and summary.lap_s:
            return f"{'First lap' if summary.laps > 1 else 'Lap'} {summary.lap_s:.3f} s"
        return "No complete lap" if summary else ""

    def _with_rays(self, car: Body, sample: int) -> Body:
        """From the pose at the decision to the recorded ends. Neither is ever blended."""
        if not isinstance(self._log, DriveLog) or self._value("sensor_x_m", sample) is None:
            return car
        names = ["sensor", *ray_names(self._log)]
        places = [[self._value(f"{name}_{axis}_m", sample) for axis in "xy"] for name in names]
        start, *ends = self._local(np.array(places, np.float64)).tolist()
        return car._replace(ray_start=start, ray_ends=ends)

    def _draw_contacts(self, camera: Viewport, behind: slice) -> None:
        past = self._contacts[(self._contacts >= behind.start) & (self._contacts < behind.stop)]
        spots = self._painter.on_canvas(camera, self._poses[past, :2])
        for x, y in np.unique(np.round(spots / 2) * 2, axis=0):
            self._painter.canvas.circle(x, y, 2.5, picture.BAD)

    def _small_map(self) -> tuple[Viewport, Drawing, int]:
        """Its camera, its picture, and that picture's left edge in pixels."""
        painter, canvas, (width, height) = self._painter, self._painter.canvas, _INSET_PT
        left, top = canvas.width - MARGIN_PT - width, MARGIN_PT
        camera = painter.overview((left + 10, top + 10, width - 20, height - 20))
        canvas.clear("#00000000")
        canvas.box((left, top, width, height), CARD, picture.LINE, 8)
        painter.draw_outline(camera, picture.OUTLINE)
        left_px, rows = int((left - 1) * canvas.unit), math.ceil((top + height + 1) * canvas.unit)
        return camera, picture.as_layer(canvas.rgba[:rows, left_px:]), left_px

    def _draw_inset(self, car: Body, others: list[Body]) -> None:
        painter, canvas, (camera, layer, left_px) = self._painter, self._painter.canvas, self._inset
        canvas.overlay(layer, left_px)
        for other in others:
            x, y = painter.on_canvas(camera, other[:2])
            canvas.circle(x, y, 2, other.colour)
        x, y = painter.on_canvas(camera, car[:2])
        canvas.circle(x, y, 3.5, CAR, "#ffffff")

    def _draw_readouts(self, sample: int) -> None:
        if not isinstance(self._log, DriveLog):
            return
        canvas, left, right = self._painter.canvas, MARGIN_PT + 11, MARGIN_PT + 139
        counters = _TRAFFIC_COUNTERS if self._log.traffic else _COUNTERS
        height = 143 + 19 * len(counters)
        top = canvas.height - MARGIN_PT - height
        canvas.box((MARGIN_PT, top, 150, height), CARD, picture.LINE, 8)
        canvas.text(left, top + 20, "Speed", 11, picture.MUTED)
        if (speed := self._value("speed_mps", sample)) is None:
            canvas.text(left, top + 42, "not recorded", 12, picture.FAINT)
        else:
            canvas.text(left + 62, top + 46, f"{speed:.1f}", 25, bold=True, align=1)
            canvas.text(left + 67, top + 46, "m/s", 11, picture.FAINT)
        by_speed = "speed" in self._log.output_slots
        for row, (label, control, colour) in enumerate(_SPEED_CONTROLS if by_speed else _CONTROLS):
            y, applied = top + 71 + 19 * row, self._value(f"applied_{control}", sample) or 0.0
            if control == "speed":
                applied /= self._log.control_ranges[SPEED].high or 1
            canvas.text(left, y, label, 11, picture.MUTED)
            canvas.box((right - 72, y - 7, 72, 7), picture.LINE, radius=2)
            # Steering to the left is positive, and shows to the left.
            zero, span = {"steering": (36, -36), "throttle": (36, 36)}.get(control, (0, 72))
            start, end = sorted((zero, zero + span * float(np.clip(applied, -1, 1))))
            canvas.box((right - 72 + start, y - 7, end - start, 7), colour, radius=2)
        for row, (label, column, colour) in enumerate(counters):
            y, count = top + 149 + 19 * row, int(self._value(column, sample) or 0)
            canvas.text(left, y, label, 11, picture.MUTED)
            canvas.text(
                right, y, f"{count:,}", 11, colour if count else picture.TEXT, bold=True, align=1
            )
