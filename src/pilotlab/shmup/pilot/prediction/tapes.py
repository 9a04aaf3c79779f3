"""Reuse `tapes`: a script's foreseen states stay good while the body does as foreseen.

A state is written once, and a tape only loses its first state and gains last ones.
"""

from typing import Annotated

from pilotlab.kernel.jit import routine, step
from pilotlab.kernel.struct_memory import copy_into
from pilotlab.kernel.structs import Table
from pilotlab.shmup.pilot.decision import FRAMES, Work
from pilotlab.shmup.pilot.prediction.increments import Increments, foresee_frame
from pilotlab.shmup.pilot.prediction.lanes import unsigned
from pilotlab.shmup.pilot.prediction.track import Track
from pilotlab.shmup.rules.fixed import wrap
from pilotlab.shmup.rules.observation import (
    MAX_BODIES,
    MAX_SCRIPT_WORDS,
    Body,
    Motion,
    Observation,
    PathState,
    Script,
)
from pilotlab.shmup.rules.paths import Mode, captured_words

_RING = FRAMES - 1
_NONE = -1


class Tape:
    id: int
    asked: int  # the longest horizon asked for in this decision
    head: int  # the present state's place in the ring
    count: int
    script: Script
    word_count: int  # of its window, as captured
    states: Annotated[Table[PathState], FRAMES]
    # The ring's positions twice over, so that any stretch of it is contiguous.
    x: Annotated[Table[int], 2 * FRAMES]
    y: Annotated[Table[int], 2 * FRAMES]


class Tapes:
    run: int
    frame: int
    made: int  # slots ever used
    free_count: int
    kept_count: int
    free: Annotated[Table[int], MAX_BODIES]
    kept: Annotated[Table[int], MAX_BODIES]  # the previous decision's slots, by rising id
    slot_of: Annotated[Table[int], MAX_BODIES]  # by the body's index in this observation
    words: Annotated[Table[int], MAX_SCRIPT_WORDS]  # right within the window of every tape
    slots: Annotated[Table[Tape], MAX_BODIES]


@routine
def open_tapes(tapes: Tapes, observation: Observation) -> None:
    """Hand each body its tape, moved on a frame, if the tape foresaw it exactly."""
    status, bodies, words = observation.status[0], observation.bodies, observation.scripts
    next_frame = status.run == tapes.run and status.frame == tapes.frame + 1
    tapes.run, tapes.frame = status.run, status.frame
    for index in range(len(bodies)):
        tapes.slot_of[index] = _NONE
    index = 0
    for place in range(tapes.kept_count):
        slot = tapes.kept[place]
        tape = tapes.slots[slot]
        while index < len(bodies) and bodies[index].id < tape.id:
            index += 1
        if next_frame and index < len(bodies) and _foresaw(tapes, tape, bodies[index], words):
            tape.head, tape.count, tape.asked = (tape.head + 1) & _RING, tape.count - 1, 0
            tapes.slot_of[index] = slot
            index += 1
        else:
            _release(tapes, slot)


@routine
def close_tapes(tapes: Tapes, observation: Observation) -> None:
    """Keep only what was asked for."""
    tapes.kept_count = 0
    for index in range(len(observation.bodies)):
        slot = tapes.slot_of[index]
        if slot == _NONE:
            continue
        tape = tapes.slots[slot]
        if tape.asked == 0:
            _release(tapes, slot)
        else:
            tape.count = min(tape.count, tape.asked + 1)
            tapes.kept[tapes.kept_count] = slot
            tapes.kept_count += 1


@step
def tape_for(tapes: Tapes, index: int, body: Body, words: Table[int], work: Work) -> Tape:
    if tapes.slot_of[index] == _NONE:
        if tapes.free_count:
            tapes.free_count -= 1
            tapes.slot_of[index] = tapes.free[tapes.free_count]
        else:
            tapes.slot_of[index] = tapes.made
            tapes.made += 1
        new = tapes.slots[tapes.slot_of[index]]
        new.id, new.asked, new.head, new.count = body.id, 0, 0, 1
        copy_into(new.script, body.script)
        new.word_count = captured_words(body.script, len(words))
        for at in range(body.script.start, body.script.start + new.word_count):
            tapes.words[at] = words[at]
        copy_into(new.states[0], body.path)
        _note_position(new, 0)
        work.script_rebuilds += 1
    return tapes.slots[tapes.slot_of[index]]


@step
def extend(tape: Tape, horizon: int, words: Table[int], cache: Increments, work: Work) -> None:
    tape.asked = max(tape.asked, horizon)
    work.script_reused_frames += min(tape.count - 1, horizon)
    last = (tape.head + tape.count - 1) & _RING
    while tape.count <= horizon and tape.states[last].mode != Mode.ENDED:
        place = (last + 1) & _RING
        copy_into(tape.states[place], tape.states[last])
        foresee_frame(tape.states[place], tape.script, words, cache)
        _note_position(tape, place)
        tape.count += 1
        work.script_computed_frames += 1
        last = place


@step
def play(tape: Tape, body: Body, horizon: int, track: Track) -> None:
    """The anchor is applied afresh each time."""
    head = tape.head & _RING
    count = min(tape.count, horizon + 1)
    ended = tape.states[(head + count - 1) & _RING].mode == Mode.ENDED
    track.length = max(count - ended, 1)
    dx, dy = body.x - body.path.x, body.y - body.path.y
    for frame in range(count):
        track.x[frame] = tape.x[head + frame] + dx
        track.y[frame] = tape.y[head + frame] + dy


@step
def _foresaw(tapes: Tapes, tape: Tape, body: Body, words: Table[int]) -> bool:
    if tape.id != body.id or body.motion != Motion.SCRIPT or tape.count < 2:
        return False
    foreseen, path = tape.states[(tape.head + 1) & _RING], body.path
    kept, script = tape.script, body.script
    return (
        foreseen.mode != Mode.GUESSED
        and (foreseen.x, foreseen.y, foreseen.mode) == (path.x, path.y, path.mode)
        and (foreseen.phase, foreseen.delta) == (path.phase, path.delta)
        and (foreseen.acceleration, foreseen.remaining) == (path.acceleration, path.remaining)
        and foreseen.cursor == path.cursor
        and (kept.start, kept.window, kept.rate) == (script.start, script.window, script.rate)
        and kept.camera_anchor == script.camera_anchor
        and tape.word_count == captured_words(script, len(words))
        and not _differ(tapes, words, script.start, tape.word_count)
    )


@step
def _differ(tapes: Tapes, words: Table[int], start: int, count: int) -> bool:
    differences = wrap(0)
    for at in range(count):
        differences = wrap(
            differences | tapes.words[unsigned(start + at)] ^ words[unsigned(start + at)]
        )
    return differences != 0


@step
def _note_position(tape: Tape, place: int) -> None:
    tape.x[place] = tape.x[place + FRAMES] = tape.states[place].x
    tape.y[place] = tape.y[place + FRAMES] = tape.states[place].y


@step
def _release(tapes: Tapes, slot: int) -> None:
    tapes.free[tapes.free_count] = slot
    tapes.free_count += 1
