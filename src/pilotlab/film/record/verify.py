"""Render a recording's scene again, and compare everything that it recorded."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from pilotlab.blackbox.provenance import current_provenance
from pilotlab.film.record.messages import RULES_VERSION, WORLD, frame_message
from pilotlab.film.record.recording import FilmRecording
from pilotlab.film.render import Frame, render_frames


class Difference(msgspec.Struct, frozen=True):
    frame: int
    field: str  # such as `picture[3][7]`, `hits[2][4]`, `band[2].order` or `hash.depth`
    recorded: Any
    rerun: Any


class Verification(msgspec.Struct, frozen=True, kw_only=True):
    identical: bool
    first_difference: Difference | None
    frames: int  # rendered again: all, or up to the first difference
    rays: int
    cut: bool
    rules_version: int
    recorded_rules_version: int
    notes: tuple[str, ...]


def verify_film(recording: FilmRecording, *, threads: int | None = None) -> Verification:
    """Raises `UnavailableError` if the recording does not hold what a re-run needs."""
    difference, frames, rays = None, 0, 0
    for frame in render_frames(
        recording.scene(),
        len(recording.frames),
        schedule=recording.schedule,
        priors=recording.priors(),
        threads=threads,
    ):
        frames, rays = frames + 1, rays + frame.summary.rays
        if found := next(_differences(recording, frame), None):
            difference = Difference(frame.number, *found)
            break
    notes = [recording.cut_note] if recording.cut_note else []
    if difference and recording.provenance != current_provenance(WORLD, RULES_VERSION):
        notes.append(
            "It was recorded with other software or on another kind of machine."
            " A film repeats exactly only on the same."
        )
    return Verification(
        identical=difference is None,
        first_difference=difference,
        frames=frames,
        rays=rays,
        cut=recording.cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=recording.provenance.rules_version,
        notes=tuple(notes),
    )


def _differences(recording: FilmRecording, rerun: Frame) -> Iterator[tuple[str, Any, Any]]:
    recorded = recording.frames[rerun.number]
    tables = [("picture", recording.picture(rerun.number), rerun.picture)]
    tables += zip(rerun.counts._fields, recorded.counts, rerun.counts, strict=True)  # type: ignore[arg-type]
    for name, claimed, found in tables:
        for row, column, *_ in np.argwhere(claimed != found)[:1]:
            values = claimed[row, column].tolist(), found[row, column].tolist()
            yield f"{name}[{row}][{column}]", *values
    records: list[tuple[str, Any, Any]] = [
        *((f"band[{b.band}]", a, b) for a, b in zip(recorded.bands, rerun.bands, strict=True)),
        ("summary", recorded.summary, rerun.summary),
        ("hash", recorded.hashes, frame_message(rerun, b"").hashes),
    ]
    for name, *both in records:
        claims, truth = map(msgspec.to_builtins, both)
        for key in truth | claims:
            if claims.get(key) != truth.get(key):
                yield f"{name}.{key}", claims.get(key), truth.get(key)
