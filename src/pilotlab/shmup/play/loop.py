"""The loop that joins a game and a pilot."""

import time
from collections.abc import Callable
from io import BytesIO

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.shmup.play.games import Playable
from pilotlab.shmup.play.messages import MAX_FRAMES, Header, Summary, Timing
from pilotlab.shmup.play.pilots import Pilot, warm_up
from pilotlab.shmup.play.recorder import Recorder, open_black_box
from pilotlab.shmup.world.state import Outcome

OnFrame = Callable[[int], None]  # gets the number of frames played so far


def play_game(
    game: Playable,
    pilot: Pilot,
    *,
    frames: int | None = None,
    on_frame: OnFrame | None = None,
    recorder: Recorder | None = None,
    is_stopped: Callable[[], bool] | None = None,
) -> Summary:
    """Play to the game's end, or for at most `frames`. Only the pilot's decisions are timed."""
    limit = frame_limit(frames)
    times_ms: list[float] = []
    while game.outcome == Outcome.PLAYING and len(times_ms) < limit:
        observation = game.observe()
        if recorder:
            recorder.before_decision(game, pilot, observation)
        if not times_ms:
            warm_up(pilot, observation)
        start_ns = time.thread_time_ns()
        command = pilot.decide(observation)
        times_ms.append((time.thread_time_ns() - start_ns) / 1e6)
        events = game.step(command)
        if recorder:
            recorder.after_step(observation, pilot, int(command), times_ms[-1], events)
        if on_frame:
            on_frame(len(times_ms))
        if is_stopped and is_stopped():
            break
    return summarise(game, len(times_ms), timing_of(times_ms) if times_ms else None, pilot)


def record_game(
    game: Playable,
    pilot: Pilot,
    header: Header,
    out: StrPath | BytesIO,
    *,
    frames: int | None = None,
    force: bool = False,
    on_frame: OnFrame | None = None,
    is_stopped: Callable[[], bool] | None = None,
) -> Summary:
    """`play_game` with a black box. If the run fails, its frames so far stay in the file."""
    frame_limit(frames)
    with open_black_box(header, out, force) as writer:
        recorder = Recorder(writer, header)
        summary = play_game(
            game, pilot, frames=frames, on_frame=on_frame, recorder=recorder, is_stopped=is_stopped
        )
        recorder.finish(summary)
    return summary


def summarise(
    game: Playable, frames: int, decision_ms: Timing | None = None, pilot: Pilot | None = None
) -> Summary:
    """A game and a pilot may each have `notes` for it."""
    return Summary(
        cleared=game.outcome == Outcome.CLEARED,
        outcome=game.outcome.name.lower(),
        frames=frames,
        **msgspec.structs.asdict(game.totals()),
        state_hash=game.state_hash(),
        decision_ms=decision_ms,
        notes=(*getattr(game, "notes", ()), *getattr(pilot, "notes", ())),
    )


def timing_of(times_ms: ArrayLike) -> Timing:
    times = np.asarray(times_ms, float)
    median, p99 = np.percentile(times, [50, 99])
    return Timing(*map(float, (times.mean(), median, p99, times.max())))


def frame_limit(frames: int | None) -> int:
    if frames is not None and not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"must be between 1 and {MAX_FRAMES:,}", place="frames")
    return frames or MAX_FRAMES


def check_seed(seed: int) -> None:
    if not -(2**63) <= seed < 2**63:
        raise InputError("must fit 64 bits", place="seed")
