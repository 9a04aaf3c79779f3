"""Replay a recording's observations through the reference planner and the optimised one.

The two run one after the other, each in a fresh process, so that they share no cache.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pilotlab.blackbox.provenance import current_provenance
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.files import StrPath
from pilotlab.files.folder import output_folder
from pilotlab.kernel.structs import dtype_of
from pilotlab.shmup.lab import compare_side
from pilotlab.shmup.lab.compare_report import (
    COMPARISON,
    FILES,
    Change,
    Comparison,
    Contender,
    Contest,
    Fingerprints,
    Measures,
    Side,
    write_results,
)
from pilotlab.shmup.lab.compare_side import MEASURES, Job, Refusal
from pilotlab.shmup.lab.gates import run_gates
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.pilot.decision import Decision
from pilotlab.shmup.play.loop import timing_of
from pilotlab.shmup.play.messages import COUNTERS, MANEUVER, WORLD
from pilotlab.shmup.play.pilots import in_mode
from pilotlab.shmup.play.recording import ShmupRecording, Source, open_shmup
from pilotlab.shmup.play.replay import analysis_config, replan
from pilotlab.shmup.play.tables import Codec
from pilotlab.shmup.world.game import RULES_VERSION

_NAVIGATION = ("navigation_row_builds", "navigation_row_hits")
_BATCH = 4096  # decisions in memory at once


class _Run(NamedTuple):
    config: PlannerConfig
    fingerprints: Fingerprints
    measures: Measures
    decisions: Path


def compare_recording(
    source: Source,
    out: StrPath | None = None,
    *,
    from_frame: int | None = None,
    to_frame: int | None = None,
    without: str | Sequence[str] | None = None,
    architecture: str | Sequence[str] | None = None,
    baseline: str | Sequence[str] | None = None,
    game: StrPath | None = None,
    command: Sequence[StrPath] | None = None,
    force: bool = False,
    on_side: Callable[[str], None] = lambda name: None,
) -> Comparison:
    """Check that prediction reuse changes no decision of a recording, and time both planners.

    It compares the frames from `from_frame` to `to_frame`, both included; earlier ones warm up.
    `without` turns parts of the reuse off on the optimised side. `out` names a folder to write.

    With `architecture`, both planners have those features, and they are also set against a
    `baseline` architecture: by default none, or the recorded one if they are none themselves.
    The two decide on the same observations, and then each flies the game, for the gates on lives,
    damage and score. For that, an attached game needs its `command`, and an emulated one its
    memory map as `game`, unless that is bundled.
    """
    with nullcontext() if out is None else output_folder(out, COMPARISON, force=force) as folder:
        if folder:
            folder.check(*FILES)
        recording = open_shmup(source)
        first, last = recording.span(from_frame, to_frame)
        configs = {
            "reference": in_mode(analysis_config(recording), False, None, architecture),
            "optimized": in_mode(analysis_config(recording), True, without, architecture),
        }
        rival, gates = _baseline(recording, configs["optimized"], architecture, baseline), None
        if rival:
            on_side("the gameplay gates")
            gates = run_gates(recording, rival, configs["optimized"], (first, last), game, command)
        elif game or command:
            raise InputError("needs `architecture=`", place="game" if game else "command")
        replan(recording, recording.first_frame)  # any compiling happens here, in neither side
        with tempfile.TemporaryDirectory() as scratch:
            runs = {}
            for name, config in configs.items():
                on_side(name)
                runs[name] = _run(recording, Path(scratch, name), config, first, last)
            result = _compare(recording, *runs.values())
            if rival:
                on_side("baseline")
                sides = (
                    _run(recording, Path(scratch, "baseline"), rival, first, last),
                    runs["optimized"],
                )
                changed = np.count_nonzero(
                    np.diff([run.measures["command"] for run in sides], axis=0)
                )
                contest = Contest(
                    _contender(sides[0]), _contender(sides[1]), int(changed), gates or ()
                )
                result = msgspec.structs.replace(result, architectures=contest)
        result.measures.update({name: run.measures for name, run in runs.items()})
        if folder:
            write_results(folder, result)
    return result


def _baseline(
    recording: ShmupRecording,
    candidate: PlannerConfig,
    architecture: str | Sequence[str] | None,
    baseline: str | Sequence[str] | None,
) -> PlannerConfig | None:
    if architecture is None and baseline is None:
        return None
    if baseline is None:
        baseline = () if candidate.architecture else analysis_config(recording).architecture
    try:
        return in_mode(candidate, None, None, baseline)
    except InputError as error:
        raise InputError(error.cause, place="baseline") from None


def _contender(run: _Run) -> Contender:
    decisions = np.memmap(run.decisions, dtype_of(Decision), "r")
    verified = np.count_nonzero(decisions["maneuver"]["verdict"]["verified"])
    return Contender(run.config.architecture, int(verified), _side(run).decision_ms)


def _run(
    recording: ShmupRecording, folder: Path, config: PlannerConfig, first: int, last: int
) -> _Run:
    folder.mkdir()
    if isinstance(recording.source, bytes):
        path = folder / "recording.mcap"
        path.write_bytes(recording.source)
    else:
        path = recording.source
    job = msgspec.json.encode(Job(os.fsencode(path), os.fsencode(folder), config, first, last))
    command = [sys.executable, "-P", "-m", compare_side.__name__]
    process = subprocess.run(command, input=job, capture_output=True, check=False)
    if process.returncode == compare_side.REFUSED:
        refusal = msgspec.json.decode(process.stdout, type=Refusal)
        raise InputError(refusal.cause, recording.name, refusal.place)
    if process.returncode:
        said = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = said or f"exit status {process.returncode}"
        raise UnavailableError(f"the {folder.name} planner's process failed: {cause}")
    fingerprints = msgspec.json.decode(process.stdout, type=Fingerprints)
    measures = dict(zip(MEASURES, np.load(folder / compare_side.MEASURES_FILE).T, strict=True))
    return _Run(config, fingerprints, measures, folder / compare_side.DECISIONS_FILE)


def _compare(recording: ShmupRecording, reference: _Run, optimized: _Run) -> Comparison:
    if reference.fingerprints != optimized.fingerprints:
        raise UnavailableError("the source or the recording changed between the two runs")
    one, other = reference.measures, optimized.measures
    actions = one["command"] != other["command"]
    validation, first_validation = _changed_validation(reference, optimized)
    navigation = np.any([one[name] != other[name] for name in _NAVIGATION], axis=0)

    def first_change(name: str) -> Change | None:
        for row in np.flatnonzero(one[name] != other[name])[:1]:
            return Change(int(one["frame"][row]), name, int(one[name][row]), int(other[name][row]))
        return None

    changes = [first_change("command"), first_validation, *map(first_change, _NAVIGATION)]
    first = min(filter(None, changes), key=lambda change: change.frame, default=None)
    sides = _side(reference), _side(optimized)
    return Comparison(
        identical=first is None,
        decisions=len(actions),
        changed_actions=int(actions.sum()),
        changed_validation=validation,
        changed_navigation=int(navigation.sum()),
        first_change=first,
        reference_ms=sides[0].decision_ms.mean,
        optimized_ms=sides[1].decision_ms.mean,
        speedup=_ratio(*(side.decision_ms.mean for side in sides)),
        speedup_with_decoding=_ratio(*(side.with_decoding_ms.mean for side in sides)),
        from_frame=int(one["frame"][0]),
        to_frame=int(one["frame"][-1]),
        warm_up_frames=int(one["frame"][0]) - recording.first_frame,
        reference=sides[0],
        optimized=sides[1],
        fingerprints=reference.fingerprints,
        provenance=current_provenance(WORLD, RULES_VERSION),
        notes=tuple(filter(None, (recording.cut_note, _pilot_note(recording, reference)))),
    )


def _changed_validation(reference: _Run, optimized: _Run) -> tuple[int, Change | None]:
    """How many decisions differ in anything but their command, and the first of them."""
    count, first, dtype = 0, None, dtype_of(Decision)
    frames = reference.measures["frame"]
    for start in range(0, len(frames), _BATCH):
        one, other = (
            np.fromfile(run.decisions, dtype, _BATCH, offset=start * dtype.itemsize)
            for run in (reference, optimized)
        )
        one["command"] = other["command"] = 0
        rows = np.flatnonzero(_as_bytes(one) != _as_bytes(other))
        count += len(rows)
        if len(rows) and first is None:
            _, *found = next(Codec(Decision).differences(one[rows[:1]], other[rows[:1]]))
            first = Change(int(frames[start + rows[0]]), *found)  # type: ignore[arg-type]
    return count, first


def _as_bytes(table: Any) -> Any:
    return table.view(f"V{table.itemsize}")


def _side(run: _Run) -> Side:
    measures = run.measures
    return Side(
        config=run.config,
        decision_ms=timing_of(measures["decide_ns"] / 1e6),
        with_decoding_ms=timing_of((measures["decide_ns"] + measures["decode_ns"]) / 1e6),
        work={name: int(measures[name].sum()) for name in COUNTERS if name != "prediction_reuse"},
    )


def _ratio(reference_ms: float, optimized_ms: float) -> float | None:
    """None where the system's CPU clock is too coarse to have moved."""
    return reference_ms / optimized_ms if reference_ms and optimized_ms else None


def _pilot_note(recording: ShmupRecording, reference: _Run) -> str | None:
    name = recording.header.pilot.name
    if name != MANEUVER:
        return f"The {name} pilot flew, so the ship does not follow the plans that are compared."
    if recording.other_pilot_version:
        return recording.other_pilot_version
    if set(reference.config.architecture) != set(analysis_config(recording).architecture):
        return "Another architecture flew, so the ship does not follow the plans that are compared."
    measures = reference.measures
    for frame, command in zip(measures["frame"].tolist(), measures["command"], strict=True):
        if recording.message(frame).command != command:
            return f"This reference planner departs from the recorded inputs at frame {frame}."
    return None
