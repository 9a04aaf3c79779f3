"""The race of generations as footage, beside the learning curve."""

import math

import numpy as np

from pilotlab.core import picture
from pilotlab.core.footage import Footage, Shot
from pilotlab.core.picture import Box, Canvas
from pilotlab.core.video import Drawing
from pilotlab.race.lab.draw import WALL, Body, Painter, Trail, Viewport, blend
from pilotlab.race.lab.generations import Champion, Race, standings
from pilotlab.race.lab.video import BLENDED, CARD, draw_title, sample_at
from pilotlab.race.sim.rules import TICK_HZ

_SIDE_PT = 216
_PAD_PT = 16
_TAIL_SAMPLES = 12
_LISTED = 8
_CROSS = picture.lines([(-1, -1), (1, 1)], [(-1, 1), (1, -1)])


def generations_footage(race: Race, shot: Shot) -> Footage:
    scene = _Scene(race, shot)
    notes = ["Fresh drives, not replays of training", *[BLENDED] * shot.options.smooth]
    marks = tuple((one.ticks / TICK_HZ, one.colour) for one in race.champions if one.lap_s)
    return Footage(float(scene.times_s[-1]), scene.picture, " · ".join(notes), marks)


class _Scene:
    def __init__(self, race: Race, shot: Shot) -> None:
        self._race, self._options, self.times_s = race, shot.options, race.ticks / TICK_HZ
        self._poses = np.stack([race.x_m, race.y_m, race.heading_rad], axis=2).astype(np.float64)
        self._painter = Painter(race.track, shot.size_px, unit=shot.unit)
        side_px = (round(_SIDE_PT * shot.unit), shot.size_px[1])
        self._side = Canvas(side_px, picture.SURFACE, shot.unit)
        _draw_side(self._side, race)
        self._empty_side = self._side.rgba.copy()
        # The camera stays with one car, since the lead changes hands in jumps.
        self._winner = standings(race, len(race.ticks) - 1)[0]

    def picture(self, time_s: float, annotated: bool) -> Drawing:
        race, painter, canvas = self._race, self._painter, self._painter.canvas
        sample = sample_at(self.times_s, time_s)
        cars = [self._body(column, sample, time_s) for column in range(len(race.champions))]
        out = [not one.lap_s and self._has_ended(one, sample) for one in race.champions]
        camera, order = self._camera(cars), standings(race, sample)
        behind = slice(0 if annotated else max(0, sample - _TAIL_SAMPLES), sample + 1)
        trails = [
            Trail(
                self._poses[behind, column, :2],
                race.piece[behind, column].astype(np.intp),
                f"{car.colour}{'70' if annotated else '60'}",
                0.8 if annotated else 2,
            )
            for column, car in enumerate(cars)
        ]
        painter.draw([car for car, gone in zip(cars, out, strict=True) if not gone], camera, trails)
        spots = painter.on_canvas(camera, [car[:2] for car in cars])
        for column in np.flatnonzero(out):
            with canvas.placed(spots[column, 0], spots[column, 1], 3.5):
                canvas.draw(_CROSS, None, WALL, 4)
                canvas.draw(_CROSS, None, cars[column].colour, 2)
        if annotated:
            self._draw_labels(camera, [(cars[c], race.champions[c]) for c in order])
        count = f"{len(cars)} champion{'s' * (len(cars) > 1)}"
        subtitle = f"{count} of {race.history[-1].generation:,} generations"
        draw_title(canvas, race.track.name, f"{subtitle}; a cross is a car that is out")
        self._side.rgba[:] = self._empty_side
        self._draw_standings(order[:_LISTED], sample)
        canvas.rgba[:, -self._side.rgba.shape[1] :] = self._side.rgba
        return canvas.rgba

    def _has_ended(self, champion: Champion, sample: int) -> bool:
        return champion.status != "active" and champion.ticks <= self._race.ticks[sample]

    def _body(self, column: int, sample: int, time_s: float) -> Body:
        race, champion = self._race, self._race.champions[column]
        after = min(sample + 1, len(race.ticks) - 1) if self._options.smooth else sample
        # Its last sample is of the tick at which it retired.
        span_s = min(race.ticks[after], champion.ticks) / TICK_HZ - self.times_s[sample]
        share = min(1.0, (time_s - self.times_s[sample]) / span_s) if span_s > 0 else 0.0
        x, y, heading = blend(self._poses[sample, column], self._poses[after, column], share)
        piece = int(race.piece[sample, column])
        size = race.car.length_m, race.car.width_m
        return Body(x, y, heading, *size, piece, champion.colour, edge=WALL)

    def _camera(self, cars: list[Body]) -> Viewport:
        canvas = self._painter.canvas
        if self._options.camera == "follow":
            x, y, scale = self._painter.follow(cars[self._winner])
            return Viewport(x + _SIDE_PT / scale, y, scale / 2)
        return self._painter.overview((26, 68, canvas.width - _SIDE_PT - 52, canvas.height - 92))

    def _draw_labels(self, camera: Viewport, cars: list[tuple[Body, Champion]]) -> None:
        """To each car's left, the leaders first, and none over another."""
        canvas, aside = self._painter.canvas, max(9, self._race.car.width_m * camera.scale)
        taken: list[tuple[float, float]] = []
        for car, champion in cars:
            text = f"{champion.generation:,}"
            width = 8 + 6.4 * len(text)
            x, y = self._painter.on_canvas(camera, car[:2])
            x -= math.sin(car.heading_rad) * (aside + width / 2)
            y -= math.cos(car.heading_rad) * (aside + 7.5)
            if all(abs(x - u) > width + 6 or abs(y - v) > 20 for u, v in taken):
                taken.append((x, y))
                canvas.box((x - width / 2, y - 7.5, width, 15), CARD, radius=4)
                canvas.text(x, y + 3.5, text, 10, champion.colour, bold=True, align=0.5)

    def _draw_standings(self, order: list[int], sample: int) -> None:
        race, side = self._race, self._side
        for place, column in enumerate(order):
            champion, y = race.champions[column], 342 + 20 * place
            result = f"{max(0, race.progress_m[sample, column]) / race.length_m:.0%}"
            if self._has_ended(champion, sample):
                result = f"{champion.lap_s:.2f} s" if champion.lap_s else f"out at {result}"
            side.text(_PAD_PT, y, str(place + 1), 11, picture.FAINT)
            side.circle(_PAD_PT + 20, y - 4, 4, champion.colour)
            side.text(_PAD_PT + 31, y, f"Generation {champion.generation:,}", 11.5)
            side.text(side.width - _PAD_PT, y, result, 11.5, picture.MUTED, align=1)


def _draw_side(side: Canvas, race: Race) -> None:
    """What stays the same throughout: the key to the colours, the curve and the headings."""
    left, right, champions = _PAD_PT, side.width - _PAD_PT, race.champions
    side.box((0, 0, 1, side.height), picture.LINE)
    for y, heading in ((28, "GENERATION"), (98, "LEARNING CURVE"), (318, "STANDINGS")):
        side.text(left, y, heading, 10.5, bold=True)
    step = (right - left) / len(champions)
    for rank, champion in enumerate(champions):
        side.box((left + rank * step, 38, right - left - rank * step, 8), champion.colour)
    side.text(left, 62, f"{champions[0].generation:,}", 11, picture.MUTED)
    side.text(right, 62, f"{champions[-1].generation:,}", 11, picture.MUTED, align=1)
    _draw_curve(side, race, (left + 26, 130, right - left - 26, 138))


def _draw_curve(side: Canvas, race: Race, box: Box) -> None:
    """The best lap so far, with these drives as dots; before the first lap, the best reward."""
    curve = [(row.ticks, row.best_lap_s) for row in race.history if row.best_lap_s]
    dots = [(c.trained_ticks, c.lap_s, c.colour) for c in race.champions if c.lap_s]
    dots = [dot for dot in dots if dot[0] is not None and curve]
    title = "Best lap so far, s; dots: these drives" if curve else "Best reward; no clean lap yet"
    curve = curve or [(row.ticks, row.best_reward) for row in race.history]
    side.text(_PAD_PT, 114, title, 10.5, picture.MUTED)
    values = [value for _, value in curve] + [lap_s for _, lap_s, _ in dots]
    low, high, ticks = min(values), max(values), max(race.history[-1].ticks, 1)
    left, top, width, height = box

    def place(spent: int, value: float) -> tuple[float, float]:
        share = (value - low) / (high - low) if high > low else 0.5
        return left + width * spent / ticks, top + height * (1 - share)

    for value in np.linspace(low, high, 3 if high > low else 1):
        y = place(0, value)[1]
        side.box((left, y, width, 0.75), picture.LINE)
        side.text(left - 6, y + 4, f"{value:.3g}", 10, picture.FAINT, align=1)
    side.text(left, top + height + 17, "0", 10, picture.FAINT)
    spent = f"{ticks / 1e6:,.1f} M ticks"
    side.text(left + width, top + height + 17, spent, 10, picture.FAINT, align=1)
    side.draw(picture.lines([place(*point) for point in curve]), None, picture.GOOD, 1.5)
    for trained, lap_s, colour in dots:
        side.circle(*place(min(max(trained or 0, 0), ticks), lap_s), 2.2, colour)
