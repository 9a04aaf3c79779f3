"""A pattern's pictures for the report, as HTML. They hold numbers alone, never a user's text."""

import base64
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pilotlab.shmup.lab.playtest.examine import Findings
from pilotlab.shmup.lab.playtest.runner import ArenaRunner, Inputs
from pilotlab.shmup.play.arena_info import ArenaRules
from pilotlab.shmup.rules.fixed import ONE

Box = tuple[float, float, float, float]  # left, top, width, height

_HEAT = np.array([(13, 16, 26), (58, 24, 92), (160, 44, 100), (240, 110, 50), (252, 236, 160)])
_HEAT_LEVELS = 31
_SAFE = (24, 110, 94)
_MAX_DRAWN = 2000
_TRAIL_FRAMES = 5
_PATH_FRAMES = 90
_CLOSE_UP_PX = 120


def draw_figures(runner: ArenaRunner, findings: Findings) -> str:
    result, rules = findings.result, runner.arena.rules
    figures = [_scene(runner, findings), _heat_map(runner, findings)]
    close_ups, side = [], max(_CLOSE_UP_PX, 6 * rules.ship_radius_px)
    for call in sorted(result.moments, key=lambda each: each.frame):
        reach = max(side, 2.5 * (call.gap_px + rules.ship_radius_px + rules.bullet_radius_px))
        box = call.x_px - reach / 2, call.y_px - reach / 2, reach, reach
        picture = _frame(runner, findings.inputs[: call.frame], box, call.body)
        is_hit = call.frame == result.autopilot_frames and result.found_by is None
        caption = f"Frame {call.frame:,}: " + ("hit" if is_hit else f"gap {call.gap_px:.1f} px")
        if call is result.moments[0]:
            close_ups.append(_figure(picture, box, f"{caption} <b>tightest</b>", "tightest"))
        else:
            close_ups.append(_figure(picture, box, caption))
    tight = f"<h4>Closest calls</h4><div>{''.join(close_ups)}</div>"
    return f'<div class="fields">{"".join(figures)}</div>' + (
        f'<div class="tight">{tight}</div>' if close_ups else ""
    )


def _scene(runner: ArenaRunner, findings: Findings) -> str:
    """The busiest frame of a run that survives, or else how it ends."""
    result, box = findings.result, (0.0, 0.0, *runner.arena.rules.field_px)
    if closing := findings.closing:
        refuges = closing.refuges_px[:: len(closing.refuges_px) // _MAX_DRAWN + 1]
        dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in np.unique(refuges.round(), axis=0))
        picture = _bullets(runner.shots_after(findings.inputs[: closing.frame]), runner, box)
        picture += f'<path class="refuge" d="{dots}"/>'
        return _figure(picture, box, f"The last refuges, before frame {closing.frame:,}")
    if result.best_frames == result.frames:
        counts = np.append(0, runner.fly(findings.inputs)["bullets"][:-1])
        busiest = np.flatnonzero(counts == counts.max())
        frame = int(busiest[len(busiest) * 3 // 4])  # when a burst has spread out
        caption = f"Frame {frame:,}, the busiest"
    else:
        frame = result.autopilot_frames or 0
        caption = f"Frame {frame:,}: the autopilot is hit"
    return _figure(_frame(runner, findings.inputs[:frame], box), box, caption)


def _frame(runner: ArenaRunner, inputs: Inputs, box: Box, marked_id: int = 0) -> str:
    """The recording's frame that follows these inputs."""
    rules, moments = runner.arena.rules, runner.fly(inputs)[-_PATH_FRAMES:]
    points = [(x / ONE, y / ONE) for x, y in moments[["x", "y"]].tolist()] or [rules.start]
    path = " ".join(dict.fromkeys(f"{x:.1f},{y:.1f}" for x, y in points))
    shots = runner.shots_after(inputs)
    marks = "".join(
        f'<circle class="nearest" cx="{x / ONE:.1f}" cy="{y / ONE:.1f}" r="{half / ONE + 4:.1f}"/>'
        for x, y, half in shots[shots["id"] == marked_id][["x", "y", "half"]].tolist()
    )
    return (
        _bullets(shots, runner, box)
        + f'{marks}<polyline class="path" points="{path}"/>'
        + _hull(rules, points[-1], rules.ship_radius_px + 7, "halo")
        + _hull(rules, points[-1], max(rules.ship_radius_px, 0.5), "ship")
    )


def _hull(rules: ArenaRules, centre: tuple[float, float], radius: float, style: str) -> str:
    corner = radius if rules.ship_shape == "circle" else 0
    return (
        f'<rect class="{style}" x="{centre[0] - radius:.2f}" y="{centre[1] - radius:.2f}"'
        f' width="{2 * radius:g}" height="{2 * radius:g}" rx="{corner:g}"/>'
    )


def _bullets(shots: Any, runner: ArenaRunner, box: Box) -> str:
    """Each is a stroke of no length, whose cap is its shape."""
    left, top, width, height = box
    shots = shots[shots["half"] > 0]
    x, y, half = (shots[name] / ONE for name in ("x", "y", "half"))
    near = (abs(x - left - width / 2) < width / 2 + half + 8) & (
        abs(y - top - height / 2) < height / 2 + half + 8
    )
    shots = shots[near][:: int(near.sum()) // _MAX_DRAWN + 1]
    rows = np.array([shots[name] for name in ("x", "y", "vx", "vy", "half")]).T / ONE
    trails = "".join(
        f"M{x:.0f} {y:.0f}l{-_TRAIL_FRAMES * vx:.0f} {-_TRAIL_FRAMES * vy:.0f}"
        for x, y, vx, vy, _ in rows
    )
    cap = "round" if runner.arena.rules.bullet_shape == "circle" else "square"
    width, height = runner.arena.rules.field_px
    drawn = f'<rect class="field" width="{width:g}" height="{height:g}"/>'
    drawn += f'<path class="trail" d="{trails}"/>'
    for size in np.unique(rows[:, 4]):
        dots = _dots(rows[rows[:, 4] == size, :2])
        drawn += (
            f'<path class="shot" stroke-linecap="{cap}" stroke-width="{2 * size:g}" d="{dots}"/>'
        )
    return drawn


def _dots(points: Iterable[Any]) -> str:
    return "".join(f"M{x:.1f} {y:.1f}h0" for x, y in points)


def _heat_map(runner: ArenaRunner, findings: Findings) -> str:
    rules, touches, safe = runner.arena.rules, findings.touches, findings.safe
    hottest = max(float(np.percentile(touches[touches > 0], 99)), 1) if touches.any() else 1
    levels = np.ceil(np.sqrt(np.minimum(touches / hottest, 1)) * _HEAT_LEVELS).astype(np.uint8)
    picture, spots = "", findings.result.safe_spots
    if safe.shape == touches.shape:
        levels[safe] = _HEAT_LEVELS + 1
    else:
        points = (runner.grid_point(safe.shape, *place) for place in np.argwhere(safe))
        dots = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in points)
        size = min(spots.spacing_px / 2, 6) if spots else 0
        picture = f'<path class="safe" stroke-width="{size:g}" d="{dots}"/>'
    for x, y in spots.spots_px if spots else ():
        picture += f'<circle class="spot" cx="{x:.1f}" cy="{y:.1f}" r="7"/>'
    (width, height), margin = rules.field_px, rules.margin_px
    image = (
        f'<image x="{margin:g}" y="{margin:g}" width="{width - 2 * margin:g}"'
        f' height="{height - 2 * margin:g}" preserveAspectRatio="none" href="{_png(levels)}"/>'
    )
    caption = f'Frames hit: 0 <i class="scale"></i> {hottest:.0f}'
    caption += ' <i class="scale green"></i> safe' if safe.any() else ""
    return _figure(image + picture, (0, 0, width, height), caption)


def _png(levels: NDArray[np.uint8]) -> str:
    places = np.linspace(0, len(_HEAT) - 1, _HEAT_LEVELS + 1)
    ramp = np.array([np.interp(places, range(len(_HEAT)), channel) for channel in _HEAT.T]).T
    image, file = Image.fromarray(levels), io.BytesIO()
    image.putpalette(np.vstack([ramp, _SAFE]).astype(np.uint8).tobytes())
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _figure(picture: str, box: Box, caption: str, style: str = "") -> str:
    view = " ".join(f"{value:g}" for value in box)
    drawing = f'<svg viewBox="{view}">{picture}</svg>'
    return f'<figure class="{style}">{drawing}<figcaption>{caption}</figcaption></figure>'
