"""The words that the terminal and the report share."""

from pilotlab.shmup.lab.playtest.results import MAX_RADIUS_PX, PatternResult
from pilotlab.shmup.pilot.players import SKILLS
from pilotlab.shmup.play.arena_info import ArenaRules

NOTHING = "-"


def rules_text(rules: ArenaRules) -> str:
    focus = f"{rules.focus_speed_px:g} with focus" if rules.focus_speed_px else "no focus"
    diagonals = "faster on diagonals" if rules.fast_diagonals else "the same on diagonals"
    labels = "".join(f", '{name}' {size:g}" for name, size in rules.label_radii_px.items())
    return (
        f"Field {rules.field_px[0]:g} x {rules.field_px[1]:g}, emitter at {point(rules.emitter)}."
        f" Ship: {rules.ship_shape} of radius {rules.ship_radius_px:g} from {point(rules.start)},"
        f" kept {rules.margin_px:g} from the edges, speed {rules.ship_speed_px:g} ({focus},"
        f" {diagonals}). Bullets: {rules.bullet_shape} of radius {rules.bullet_radius_px:g}"
        f"{labels}; speed scale {rules.speed_scale:g}. Collisions are swept."
    )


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
    """From the rank on."""
    rank = NOTHING if result.rank is None else f"{result.rank:g}"
    verdict = result.verdict + (f" (frame {result.proof.closes_frame})" if result.proof else "")
    players = (player_text(result, name) for name in SKILLS)
    return [rank, verdict, radius_text(result), *players, spots_text(result)]
