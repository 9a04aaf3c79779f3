"""Exports of a shmup recording."""

import math
from dataclasses import replace
from functools import partial

from pilotlab.core.footage import MAX_FPS
from pilotlab.files.writing import replacing
from pilotlab.runs.exports import Export, Target
from pilotlab.shmup.play.export import WRITERS
from pilotlab.shmup.play.recording import ShmupRecording


def export_shmup(recording: ShmupRecording, target: Target) -> Export:
    notes = (recording.cut_note,) if recording.cut_note else ()
    report = Export(str(target.path), len(recording.messages), recording.cut, notes)
    if target.is_video:
        from pilotlab.shmup.lab.video import recording_footage

        if target.video.fps is None:
            # The game's own rate, or a whole fraction of it, so that motion stays even.
            fps = recording.header.fps
            fps /= math.ceil(fps / MAX_FPS[target.suffix])
            target = target._replace(video=replace(target.video, fps=fps))
        return target.write_video(partial(recording_footage, recording), report)
    with replacing(target.path) as scratch:
        WRITERS[target.suffix](recording, scratch)
    return report
