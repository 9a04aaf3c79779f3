"""The playtest as one HTML page, which runs no script and loads nothing."""

import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

from pilotlab.shmup.lab.playtest import wording
from pilotlab.shmup.lab.playtest.results import (
    MAX_DIFFICULTY,
    MAX_RADIUS_PX,
    PatternResult,
    Playtest,
    ease,
)
from pilotlab.shmup.pilot.players import SKILLS

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def report_html(playtest: Playtest, figures: Sequence[str]) -> str:
    """`figures` holds the pictures of each of its patterns."""
    pairs = sorted(zip(playtest.patterns, figures, strict=True), key=lambda pair: ease(pair[0]))
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    tiles = "".join(
        f'<div class="tile {verdict}"><b>{count:,}</b>{_words(verdict)}</div>'
        for verdict, count in playtest.counts.items()
        if count
    )
    notes = "".join(f"<p>{_prose(note)}</p>" for note in playtest.notes)
    headings = "".join(f"<th>{name}</th>" for name in wording.HEADINGS)
    rows = "\n".join(_row(number, result) for number, (result, _) in enumerate(pairs))
    cards = "\n".join(_card(number, *pair, playtest.seed) for number, pair in enumerate(pairs))
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Playtest</title><style>{style}</style></head>
<body><main>
<header><h1>Playtest</h1><div class="tiles">{tiles}</div></header>
<p class="rules">Every verdict holds for seed {playtest.seed} and these settings, in pixels and
frames. {escape(wording.rules_text(playtest.rules))}</p>{notes}
<p class="rules">The hardest come first. {wording.DIFFICULTY} The hit box is the largest
radius that survived. {_players_text()}</p>
<div class="list"><table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table></div>
{cards}
</main></body></html>
"""


def _players_text() -> str:
    skills = SKILLS.values()
    delays = ", ".join(str(skill.reaction_frames) for skill in skills)
    holds = ", ".join(str(skill.hold_frames) for skill in skills)
    return (
        "Novice, skilled and expert are models of players, not measurements of people. They see"
        f" only positions and velocities, react after {delays} frames, and keep an input for at"
        f" least {holds}."
    )


def _prose(text: str) -> str:
    return re.sub(r"`(\w+=[^`]*)`", r"<code>\1</code>", escape(text))


def _words(verdict: str) -> str:
    return verdict.replace("_", " ")


def _badge(result: PatternResult) -> str:
    return f'<span class="badge {result.verdict}">{_words(result.verdict)}</span>'


def _row(number: int, result: PatternResult) -> str:
    rank, _, difficulty, *rest = map(escape, wording.table_cells(result))
    if result.difficulty is not None:
        difficulty = _meter(math.log1p(result.difficulty) / math.log1p(MAX_DIFFICULTY), difficulty)
    name = f'<a href="#p{number}">{escape(result.name)}</a>'
    cells = name, rank, _badge(result), difficulty, *rest
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _meter(share: float, text: str) -> str:
    return f'<span class="meter"><i style="width:{min(share, 1):.0%}"></i></span>{text}'


def _card(number: int, result: PatternResult, figures: str, seed: int) -> str:
    facts = ["logged bullets, which never react to the ship"]
    if result.rank is not None:
        facts = [f"rank {result.rank:g}", f"seed {seed}"]
    if result.frames and result.peak_bullets:
        facts.insert(0, f"<b>difficulty {wording.difficulty_text(result)}</b>")
        facts += [f"{result.frames:,} frames", f"at most {result.peak_bullets:,} bullets"]
        if result.rank is not None:
            aim = result.aim_frame
            facts.append("never aims" if aim is None else f"aims from frame {aim:,}")
    title = f"<h2>{escape(result.name)}{_badge(result)}</h2><small>{' · '.join(facts)}</small>"
    if not result.players:
        return f'<section id="p{number}">{title}<p>{_prose(result.detail)}</p></section>'
    answers = {
        "Can it be survived?": f"<p>{_prose(result.detail)}</p>{_command(result.recording)}",
        "How tight is it?": _tightness(result),
        "Could a person do it?": "".join(_player(result, name) for name in result.players),
        "Can it be cheesed?": _cheese(result),
    }
    text = "".join(f"<h3>{question}</h3>{answer}" for question, answer in answers.items())
    body = f'<div class="body">{figures}<div class="answers">{text}</div></div>'
    return f'<section id="p{number}" class="full">{title}{body}</section>'


def _command(recording: str | None) -> str:
    """It works from any folder."""
    if recording is None:
        return ""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = join(["pilotlab", "view", str(Path(recording).absolute())])
    return f'<p class="file">{escape(command)}</p>'


def _tightness(result: PatternResult) -> str:
    if (tightness := result.tightness) is None:
        return "<p>No run was found even for a ship that is a single point.</p>"
    radius = tightness.largest_radius_px
    more = "none larger was tried" if radius >= MAX_RADIUS_PX else "the search found none larger"
    text = f"<p>A hit box of radius <b>{radius:g} px</b> survives; {more}.</p>"
    return text + _command(tightness.recording)


def _player(result: PatternResult, name: str) -> str:
    """A line of time, with a mark where each of the model's runs was hit."""
    total = result.frames or 1
    hits = "".join(
        f'<i style="left:{frames / total:.1%}" title="Hit in frame {frames:,}"></i>'
        for frames in result.players[name].frames
        if frames < total
    )
    score = f"<b>{wording.player_text(result, name)}</b>"
    return f'<div class="player"><span>{name}</span>{score}<div class="time">{hits}</div></div>' + (
        f'<p class="key">Runs survived, and when the others were hit: frames 0 to {total:,}</p>'
        if name == list(SKILLS)[-1]
        else ""
    )


def _cheese(result: PatternResult) -> str:
    spots = result.safe_spots
    assert spots is not None
    grid = f"on a grid of {spots.spacing_px:g} px"
    if not spots.share:
        text = f"A ship that never moves is hit at every point {grid}."
    else:
        share = wording.spots_text(result).partition(",")[0]
        places = ", ".join(map(wording.point, spots.spots_px[:3]))
        text = f"A ship that never moves survives at <b>{escape(share)}</b> of the points {grid}"
        text += f", such as {places}."
    return f"<p>{text}{' <b>It survives where it starts.</b>' if spots.at_start else ''}</p>"
