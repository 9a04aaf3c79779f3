"""The words that the terminal and the report share."""

import numpy as np

from pilotlab.shmup.lab.playtest.results import MAX_RADIUS_PX, PatternResult
from pilotlab.shmup.pilot.players import SKILLS
from pilotlab.shmup.play.arena_info import ArenaRules

NOTHING = "-"
HEADINGS = (
    *("Pattern", "Rank", "Verdict", "Difficulty", "Frames", "Hit box"),
    *map(str.title, SKILLS),
    "Safe spots",
)
DIFFICULTY = (
    "Difficulty: below 1, a ship survives by never moving. Above that, a ship that presses keys"
    " blindly lives through the worst five seconds once in 2^(difficulty - 1) tries."
)


def rules_text(rules: ArenaRules) -> str:
    focus = f"{rules.focus_speed_px:g} with focus" if rules.focus_speed_px else "no focus"
    diagonals = "faster on diagonals" if rules.fast_diagonals else "the same on diagonals"
    labels = "".join(f", '{name}' {size:g}" for name, size in rules.label_radii_px.items())
    again = f" A script that ends within {rules.repeat_frames:,} frames starts again."
    return (
        f"Field {rules.field_px[0]:g} x {rules.field_px[1]:g}, emitter at {point(rules.emitter)}."
        f" Ship: {rules.ship_shape} of radius {rules.ship_radius_px:g} from {point(rules.start)},"
        f" kept {rules.margin_px:g} from the edges, speed {rules.ship_speed_px:g} ({focus},"
        f" {diagonals}). Bullets: {rules.bullet_shape} of radius {rules.bullet_radius_px:g}"
        f"{labels}; speed scale {rules.speed_scale:g}; a margin of"
        f" {rules.bullet_margin_px or 0:g} round the field. Collisions are swept."
        f"{again if rules.repeat_frames else ''}"
    )


def grounds_text(result: PatternResult, needed_frames: int | None, is_length_given: bool) -> str:
    """What was found in the judged frames, why they were so many, and what else bears on it."""
    frames, is_log = f"{result.frames or 0:,} frames", result.rank is None
    sentences = [result.detail or f"It fires nothing in {frames}."]
    if result.ending == "ended":
        safe = " and no danger was left" if result.best_frames in (None, result.frames) else ""
        sentences.append(f"It was judged until it had ended{safe}: {frames}.")
    elif result.ending == "endless":
        sentences.append(f"It never ends, so it was judged for {frames}.")
    elif result.best_frames in (None, result.frames):
        danger = "its bullets are" if is_log else "its script or its bullets are"
        sentences.append(f"But after {frames} {danger} still a danger, so that is no pass.")
        if is_length_given and (needed_frames or not is_log):
            sentences.append("Leave out `frames=` to judge all of it.")
        else:
            sentences.append("Log it until they have gone." if is_log else "No run may be longer.")
    if result.emitter_speed:
        sentences.append(f"Its emitter flies at speed {result.emitter_speed:g}, as a bullet would.")
    return " ".join(filter(None, [*sentences, culled_text(result)]))


def culled_text(result: PatternResult) -> str:
    count = result.culled_with_script
    some = "1 bullet was" if count == 1 else f"{count:,} bullets were"
    return f"{some} removed beyond the margin with script left." if count else ""


def length_text(result: PatternResult) -> str:
    if result.ending is None:
        return NOTHING
    return f"{result.frames or 0:,} {result.ending.replace('_', ' ')}"


def difficulty_text(result: PatternResult) -> str:
    if result.difficulty is None:
        return NOTHING
    return np.format_float_positional(result.difficulty, 5, fractional=False, trim="-")


def point(place: tuple[float, float]) -> str:
    return f"({round(place[0], 2):g}, {round(place[1], 2):g})"


def radius_text(result: PatternResult) -> str:
    if result.tightness is None:
        return NOTHING
    radius = result.tightness.largest_radius_px
    return f"{radius:g}{'+' if radius >= MAX_RADIUS_PX else ''}"


def player_text(result: PatternResult, name: str) -> str:
    if name not in result.players:
        return NOTHING
    frames = result.players[name].frames
    return f"{frames.count(result.frames or 0)}/{len(frames)}"


def spots_text(result: PatternResult) -> str:
    if (spots := result.safe_spots) is None:
        return NOTHING
    share = "<1%" if spots.share < 0.01 else ">99%" if spots.share > 0.99 else f"{spots.share:.0%}"
    if spots.at_start:
        return f"{share}, start too"
    return share if spots.share else "none"


def table_cells(result: PatternResult) -> list[str]:
    """For the HEADINGS after the first."""
    rank = NOTHING if result.rank is None else f"{result.rank:g}"
    verdict = result.verdict + (f" (frame {result.proof.closes_frame})" if result.proof else "")
    players = (player_text(result, name) for name in SKILLS)
    figures = difficulty_text(result), length_text(result), radius_text(result)
    return [rank, verdict, *figures, *players, spots_text(result)]
