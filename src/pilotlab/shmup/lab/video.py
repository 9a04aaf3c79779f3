"""A shmup recording as footage: the field, its gauges, and what the pilot made of it."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from pilotlab.core import picture
from pilotlab.core.errors import InputError
from pilotlab.core.footage import Footage, Shot
from pilotlab.core.video import Drawing
from pilotlab.shmup.lab import analysis_recorded as recorded
from pilotlab.shmup.lab.video_emulated import GamePicture
from pilotlab.shmup.play.picture.art import INKS
from pilotlab.shmup.play.picture.painter import Painter
from pilotlab.shmup.play.picture.scene import boxes, field_size
from pilotlab.shmup.play.recording import Frame, ShmupRecording

if TYPE_CHECKING:
    from pilotlab.shmup.lab.analysis import Path

_STRIP_PT = 30  # above and below the field
_MARGIN_PT = 14
_ANALYSED_AT_ONCE = 25  # frames
_WALKED_FRAMES = 8
_MAX_NAME_LETTERS = 28
_MARK_COLOURS = {
    "hit": picture.WARNING,
    "death": picture.BAD,
    "pickup": picture.GOOD,
    "level": picture.ACCENT,
}
_PATH_WIDTHS_PT = {"member": 3.2, "script": 1.3, "root": 1.3}


def recording_footage(recording: ShmupRecording, shot: Shot) -> Footage:
    if shot.options.camera == "follow":
        raise InputError("a shmup video always shows the whole field", place="camera")
    first, fps = recording.first_frame, recording.header.fps
    marks = tuple(
        ((frame - first) / fps, _MARK_COLOURS[recorded.MARKS[event.what]])
        for frame, event in recording.events
        if event.what in recorded.MARKS
    )
    screen = _Screen(recording, shot)

    def draw(time_s: float, annotated: bool) -> Drawing:
        return screen.draw(min(first + int(time_s * fps + 1e-6), recording.last_frame), annotated)

    caption = f"Recorded frames, flown by the {recording.header.pilot.name} pilot"
    if recording.screens:
        caption = f"The game's own picture, and what the {recording.header.pilot.name} pilot saw"
    return Footage((recording.last_frame - first) / fps, draw, caption, marks)


class _Screen:
    def __init__(self, recording: ShmupRecording, shot: Shot) -> None:
        self._recording, self._unit = recording, shot.unit
        self._canvas = picture.Canvas(shot.size_px, picture.SURFACE, shot.unit)
        self._lacking = recorded.lacking_values(recording)
        self._game_picture = GamePicture(recording) if recording.screens else None
        self._plans = recorded.has_decisions(recording)
        self._painter = lru_cache(1)(Painter)
        self._painted: int | None = None  # the frame that the painter holds, without overlays
        self._box = 0, 0, 0, 0  # of the field in the last picture
        self._ahead = recording.frames()
        self._latest = next(self._ahead)
        self._paths_from = lru_cache(1)(self._analyse)

    def draw(self, number: int, annotated: bool) -> Drawing:
        recording, canvas, frame = self._recording, self._canvas, self._frame(number)
        height_px, width_px = canvas.rgba.shape[:2]
        field = np.array(field_size(frame.observation))
        room = width_px, height_px - 2 * round(_STRIP_PT * self._unit)
        taken_px = self._game_picture.width_in(room, field) if self._game_picture else 0
        room = room[0] - taken_px, room[1]
        across, down = np.maximum(field * min(room / field), 1).round().astype(int).tolist()
        painter = self._painter((across, down))
        if number != self._painted:
            events = recorded.recent_events(recording, number)
            painter.paint(frame.observation, recording.level_at(number), events)
        self._painted = None if annotated else number
        left, top = (width_px - across + taken_px) // 2, (height_px - down) // 2
        if (left, top, across, down) == self._box:  # its margins are still empty
            canvas.clear(picture.SURFACE, np.s_[:top])
            canvas.clear(picture.SURFACE, np.s_[top + down :])
        else:
            canvas.clear(picture.SURFACE)
        self._box = left, top, across, down
        self._gauges(frame)
        if annotated:
            self._annotate(painter, frame)
            self._legend(frame)
        if self._game_picture:
            self._game_picture.paste(canvas.rgba, number, left - taken_px, taken_px)
        canvas.rgba[top : top + down, left : left + across] = painter.canvas.rgba
        return canvas.rgba

    def _frame(self, number: int) -> Frame:
        """Seeking unpacks every frame since the last checkpoint, so a near one is walked to."""
        if not 0 <= number - self._latest.message.frame <= _WALKED_FRAMES:
            self._ahead = self._recording.frames(number)
            self._latest = next(self._ahead)
        while self._latest.message.frame < number:
            self._latest = next(self._ahead)
        return self._latest

    def _gauges(self, frame: Frame) -> None:
        canvas, message = self._canvas, frame.message
        seen: Any = frame.observation
        x = float(_MARGIN_PT)
        for name in ("shield", "lives", "score"):
            x += canvas.text(x, 20, name.upper(), 10, picture.MUTED, bold=True) + 7
            value = getattr(message.ship, name)
            if name in self._lacking:
                x += canvas.text(x, 20, "unavailable", 11, picture.FAINT) + 20
                continue
            if name == "shield":
                share = np.clip(value / max(seen.status["setup"]["full_shield"].item(), 1), 0, 1)
                canvas.box((x, 12, 90, 8), picture.LINE, radius=2)
                colour = picture.GOOD if share > 0.3 else picture.BAD
                canvas.box((x, 12, 90 * share, 8), colour, radius=2)
                x += 97
            x += max(canvas.text(x, 20, f"{value:,}", 13, bold=True), 18) + 20
        name = recorded.level_name(self._recording, message.frame)[-_MAX_NAME_LETTERS:]
        place = f"{name}, frame {message.frame:,}"
        canvas.text(canvas.width - _MARGIN_PT, 20, place, 11, picture.MUTED, align=1)

    def _annotate(self, painter: Painter, frame: Frame) -> None:
        unit, number = self._unit, frame.message.frame
        painter.segments(recorded.free_spans(frame.observation), f"{INKS['span']}55", 1.5 * unit)
        rows = boxes(frame.observation)
        painter.outline(rows, unit)
        if self._plans:
            place = (number - self._recording.first_frame) % _ANALYSED_AT_ONCE
            for path in self._paths_from(number - place)[place]:
                painter.segments(path.segments, INKS[path.role], _PATH_WIDTHS_PT[path.role] * unit)
                painter.dots(path.marks, INKS[path.role], 2.6 * unit)
        if frame.decision is not None and recorded.recorded_digest(frame):
            points = np.vstack([rows[0, 2:4], recorded.maneuver_path(frame.decision[0])])
            painter.segments(np.hstack([points[:-1], points[1:]]), INKS["maneuver"], 2 * unit)
            painter.dots(points[-1:], INKS["maneuver"], 3 * unit)

    def _legend(self, frame: Frame) -> None:
        canvas, digest = self._canvas, recorded.recorded_digest(frame)
        x, y = float(_MARGIN_PT), canvas.height - 11
        keys = [("", "Recorded:"), ("box", "boxes"), ("maneuver", "maneuver")][: 2 + self._plans]
        keys += [("", "Analysis:"), ("span", "spans")]
        if self._plans:
            keys += [("root", "roots"), ("member", "followers"), ("script", "scripts")]
        for ink, text in keys:
            if ink:
                canvas.box((x, y - 5, 10, 3), INKS[ink])
                x += 14
            x += canvas.text(x, y, text, 11, picture.MUTED if ink else picture.TEXT) + 9
        outcome = digest and digest.outcome
        said = f"{outcome.mission}, {outcome.stage}" if outcome else "unavailable"
        canvas.text(canvas.width - _MARGIN_PT, y, f"Decision: {said}", 11, picture.MUTED, align=1)

    def _analyse(self, first: int) -> "list[list[Path]]":
        from pilotlab.shmup.lab.analysis import analyse_frames  # the planner, which may compile

        last = min(first + _ANALYSED_AT_ONCE - 1, self._recording.last_frame)
        return [analysis.paths for analysis in analyse_frames(self._recording, first, last)]
