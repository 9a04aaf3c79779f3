"""A scripted body's track: interpreted from its captured state, or read off its tape."""

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import Work
from pilotlab.shmup.pilot.prediction.increments import Increments, foresee_frame
from pilotlab.shmup.pilot.prediction.tapes import Tapes, extend, play, tape_for
from pilotlab.shmup.pilot.prediction.track import Track
from pilotlab.shmup.rules.observation import Body, PathState
from pilotlab.shmup.rules.paths import Mode


class Interpreter:
    use_tapes: int
    path: PathState
    increments: Increments
    tapes: Tapes


@routine
def script_track(
    interpreter: Interpreter,
    words: Table[int],
    body: Body,
    index: int,
    horizon: int,
    track: Track,
    work: Work,
) -> None:
    """Fill `track` up to frame `horizon`, which is at least 1, as if the camera stood still."""
    if interpreter.use_tapes:
        tape = tape_for(interpreter.tapes, index, body, words, work)
        extend(tape, horizon, words, interpreter.increments, work)
        play(tape, body, horizon, track)
    else:
        work.script_rebuilds += 1
        work.script_computed_frames += _interpret(interpreter, words, body, horizon, track)


@step
def _interpret(
    interpreter: Interpreter, words: Table[int], body: Body, horizon: int, track: Track
) -> int:
    copy_into(interpreter.path, body.path)
    path = interpreter.path
    dx, dy = body.x - path.x, body.y - path.y
    track.x[0], track.y[0] = body.x, body.y
    frame = 0
    while frame < horizon and path.mode != Mode.ENDED:
        frame += 1
        foresee_frame(path, body.script, words, interpreter.increments)
        track.x[frame], track.y[frame] = path.x + dx, path.y + dy
    track.length = max(frame + (path.mode != Mode.ENDED), 1)
    return frame
