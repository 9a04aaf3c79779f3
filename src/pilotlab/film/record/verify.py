"""Render a recording's scene again, and compare everything that it recorded."""

import msgspec

from pilotlab.blackbox.provenance import current_provenance
from pilotlab.blackbox.verification import Found, Verification, differences, first_difference
from pilotlab.film.record.messages import RULE_CHANGES, RULES_VERSION, WORLD, frame_message
from pilotlab.film.record.recording import FilmRecording
from pilotlab.film.render import Frame, render_frames


class FilmRerun(msgspec.Struct, frozen=True):
    frames: int  # all, or up to the first difference
    rays: int


def verify_film(recording: FilmRecording) -> Verification[FilmRerun]:
    """Raises `UnavailableError` if the recording does not hold what a re-run needs."""
    difference, frames, rays = None, 0, 0
    for frame in render_frames(
        recording.scene(),
        len(recording.frames),
        schedule=recording.schedule,
        priors=recording.priors(),
    ):
        frames, rays = frames + 1, rays + frame.summary.rays
        if difference := first_difference(_differences(recording, frame), frame=frame.number):
            break
    notes = [recording.cut_note] if recording.cut_note else []
    if difference and recording.provenance.rules_version != RULES_VERSION:
        notes.append(RULE_CHANGES)
    if difference and recording.provenance != current_provenance(WORLD, RULES_VERSION):
        notes.append(
            "It was recorded with other software or on another kind of machine."
            " A film repeats exactly only on the same."
        )
    return Verification(
        first_difference=difference,
        rerun=FilmRerun(frames, rays),
        cut=recording.cut,
        rules_version=RULES_VERSION,
        recorded_rules_version=recording.provenance.rules_version,
        remarks=tuple(notes),
    )


def _differences(recording: FilmRecording, rerun: Frame) -> Found:
    recorded = recording.frames[rerun.number]
    yield from differences("picture", recording.picture(rerun.number), rerun.picture)
    samples = recording.samples(rerun.number)
    if samples is not None and rerun.samples is not None:
        yield from differences("samples", samples, rerun.samples)
    else:
        yield from differences("is_preview", samples is not None, rerun.samples is not None)
    for name in rerun.counts._fields:
        yield from differences(name, getattr(recorded.counts, name), getattr(rerun.counts, name))
    for claimed, band in zip(recorded.bands, rerun.bands, strict=True):
        yield from differences(f"band[{band.band}]", claimed, band)
    yield from differences("summary", recorded.summary, rerun.summary)
    yield from differences("hash", recorded.hashes, frame_message(rerun, b"").hashes)
