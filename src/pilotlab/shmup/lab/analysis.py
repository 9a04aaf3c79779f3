"""Replay analysis: what a planner makes of a recording's observations now."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pilotlab.shmup.lab.analysis_recorded import Digest, buttons, maneuver_path, moment
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.pilot.prediction.track import Role
from pilotlab.shmup.play.messages import COUNTERS
from pilotlab.shmup.play.picture.scene import Rows, field_size
from pilotlab.shmup.play.recorder import decision_outcome
from pilotlab.shmup.play.recording import Source, open_shmup
from pilotlab.shmup.play.replay import analysis_config, planner_before
from pilotlab.shmup.rules.fixed import ONE

MARK_FRAMES = 16

_ROLES = {Role.MEMBER: "member", Role.SCRIPT: "script", Role.ROOT: "root"}  # in drawing order
_JUMP_PX = 64  # a longer step is a script's new origin, not a flight


class Path(NamedTuple):
    """A body's forecast on the screen, under the default camera forecast."""

    role: str  # root, member or script
    id: int
    root_id: int  # of its formation, or else its own
    depth: int  # links behind that root
    points: Rows  # x and y, from the present frame on
    on_screen: bool

    @property
    def marks(self) -> Rows:
        return self.points[:0] if self.role == "member" else self.points[MARK_FRAMES::MARK_FRAMES]

    @property
    def segments(self) -> Rows:
        """Rows of x, y, x and y. A follower has every other one, in step with the whole chain's."""
        ends = np.hstack([self.points[:-1], self.points[1:]])
        ends = ends[self.depth % 2 :: 2] if self.role == "member" else ends
        flown: Rows = ends[abs(ends[:, 2:] - ends[:, :2]).max(axis=1) <= _JUMP_PX]
        return flown


class Analysis(NamedTuple):
    digest: Digest
    maneuver: Rows
    paths: list[Path]


def analyse_frames(
    recording: Source,
    first: int | None = None,
    last: int | None = None,
    *,
    prediction_reuse: bool | None = None,
    paths: bool = True,
) -> Iterator[Analysis]:
    """Plan recorded frames again, and yield each one's digest, maneuver and forecast paths.

    By default in the recorded mode. Each result depends on its frame and the mode alone.
    The planner starts with empty caches at each checkpoint, so it does not matter where a range
    begins, or what was analysed before.
    """
    recording = open_shmup(recording)
    config = analysis_config(recording, prediction_reuse)
    checkpoints, planner = set(recording.checkpoint_frames), None
    for message, observation, _ in recording.frames(first, last):
        if planner is None or message.frame in checkpoints:
            planner = planner_before(recording, message.frame, config)
        command = planner.decide(observation)
        work = dict(zip(COUNTERS, planner.work.item(), strict=True))
        digest = Digest(
            *moment(observation), buttons(command), decision_outcome(planner.decision), work
        )
        found = cached_paths(planner, observation) if paths else []
        yield Analysis(digest, maneuver_path(planner.decision), found)


def cached_paths(planner: Planner, observation: Any) -> list[Path]:
    """The tracks that the planner's latest decision left. It works out no others."""
    ids = observation.bodies["id"].tolist()
    tracks = np.asarray(planner.forecast["tracks"])[: len(ids)]
    roles, lengths, roots, depths = (
        tracks[name].tolist() for name in ("role", "length", "root", "depth")
    )
    drawn = [i for it in _ROLES for i, role in enumerate(roles) if role == it and lengths[i] > 1]
    points = np.dstack([tracks["x"][drawn], tracks["y"][drawn]]) / ONE
    inside = (points >= 0) & (points <= field_size(observation))
    is_alive = np.arange(points.shape[1]) < tracks["length"][drawn, None]
    are_seen = (inside[..., 0] & inside[..., 1] & is_alive).any(axis=1).tolist()
    return [
        Path(_ROLES[roles[i]], ids[i], ids[roots[i]], depths[i], places[: lengths[i]], seen)
        for i, places, seen in zip(drawn, points, are_seen, strict=True)
    ]
