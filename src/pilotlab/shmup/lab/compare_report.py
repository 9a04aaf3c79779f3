"""What a comparison found, and the folder that it writes. This loads no compiled code."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from pilotlab.blackbox.provenance import Provenance
from pilotlab.files.folder import OutputFolder, ResultKind
from pilotlab.files.reading import read_bytes
from pilotlab.files.writing import replacing
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.messages import Timing

Measures = Mapping[str, NDArray[np.int64]]  # a column for each of compare_side.MEASURES

FILES = ("report.json", "report.txt", "timings.png", "reference.csv", "optimized.csv")

_COLOURS = {"reference": "#c2571a", "optimized": "#1f5fa8"}
_PLOTTED_MEANS = 300


class Fingerprints(msgspec.Struct, frozen=True):
    source: str  # of the planner and all that it imports, with Numba's version
    recording: str
    assets: str  # the levels or patterns in it


class Change(msgspec.Struct, frozen=True):
    frame: int
    field: str  # of the decision, or a navigation counter
    reference: int
    optimized: int


class Side(msgspec.Struct, frozen=True):
    config: PlannerConfig
    decision_ms: Timing
    with_decoding_ms: Timing
    work: dict[str, int]  # summed over the compared frames


class Gate(msgspec.Struct, frozen=True):
    figure: str  # lives_lost, damage or score
    baseline: int
    candidate: int
    passed: bool  # the candidate did no worse


class Contender(msgspec.Struct, frozen=True):
    """An architecture, on the recorded observations."""

    architecture: tuple[str, ...]
    verified: int  # decisions that found a safe maneuver
    decision_ms: Timing


class Contest(msgspec.Struct, frozen=True):
    baseline: Contender
    candidate: Contender
    changed_actions: int
    gates: tuple[Gate, ...]  # from flying the game; none where it cannot be run again


class Comparison(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """Whether the two planners were `identical`, and their CPU times, which a notebook plots."""

    identical: bool
    decisions: int
    changed_actions: int
    changed_validation: int
    changed_navigation: int  # decisions with other counts of row builds or hits
    first_change: Change | None
    reference_ms: float
    optimized_ms: float
    speedup: float | None
    speedup_with_decoding: float | None
    from_frame: int
    to_frame: int
    warm_up_frames: int
    reference: Side
    optimized: Side
    fingerprints: Fingerprints
    provenance: Provenance
    notes: tuple[str, ...]
    architectures: Contest | None = None

    @property
    def passed(self) -> bool:
        """Reuse changed nothing, and no gameplay gate failed."""
        gates = self.architectures.gates if self.architectures else ()
        return self.identical and all(gate.passed for gate in gates)

    def __repr__(self) -> str:
        times = f"{self.reference_ms:.3f} ms a decision, and {self.optimized_ms:.3f} with reuse"
        return f"<Comparison: {_verdict(self)} {times}>"

    def _repr_png_(self) -> bytes | None:
        return _plot(self) if self.measures else None

    @cached_property
    def measures(self) -> dict[str, Measures]:
        """For "reference" and "optimized", the columns of that side's CSV file."""
        return {}


def _files_in(folder: Path) -> tuple[str, ...]:
    try:
        report = msgspec.json.decode(read_bytes(folder / "report.json", 2**20), type=dict)
    except (ValueError, RecursionError):
        return ()
    return FILES if {"changed_actions", "changed_validation"} <= report.keys() else ()


COMPARISON = ResultKind("shmup compare", _files_in)


def write_results(folder: OutputFolder, result: Comparison) -> None:
    for name, measures in result.measures.items():
        with replacing(folder.file(f"{name}.csv")) as scratch:
            rows = np.column_stack(list(measures.values()))
            np.savetxt(scratch, rows, "%d", ",", header=",".join(measures), comments="")
    folder.write("timings.png", _plot(result))
    text = "\n".join([*report_lines(result), "", *_detail_lines(result), ""])
    folder.write("report.txt", text.encode())
    folder.write("report.json", msgspec.json.format(msgspec.json.encode(result)) + b"\n")


def report_lines(result: Comparison) -> Iterator[str]:
    yield _verdict(result)
    if change := result.first_change:
        yield (
            f"First at frame {change.frame}: {change.field} is {change.reference} in the"
            f" reference, and {change.optimized} optimised."
        )
    yield f"{'CPU ms a decision':<26}" + "".join(f"{name:>9}" for name in Timing.__struct_fields__)
    sides = {"reference": result.reference, "optimised": result.optimized}
    for suffix, field in (("", "decision_ms"), (", with decoding", "with_decoding_ms")):
        for name, side in sides.items():
            figures = msgspec.structs.astuple(getattr(side, field))
            yield f"{name + suffix:<26}" + "".join(f"{figure:>9.4f}" for figure in figures)
    if result.speedup and result.speedup_with_decoding:
        yield (
            f"Reuse gives {result.speedup:.2f} times the reference's throughput;"
            f" {result.speedup_with_decoding:.2f} with decoding."
        )
    if result.architectures:
        yield from _contest_lines(result.architectures)
    yield from result.notes


def _contest_lines(contest: Contest) -> Iterator[str]:
    sides = contest.baseline, contest.candidate
    names = [", ".join(side.architecture) or "none" for side in sides]
    yield f"The candidate architecture ({names[1]}) against the baseline ({names[0]}):"
    yield f"{contest.changed_actions:,} actions differ on the recorded observations."
    yield f"{'':<26}{'baseline':>12}{'candidate':>12}"
    yield f"{'verified decisions':<26}" + "".join(f"{side.verified:>12,}" for side in sides)
    yield f"{'CPU ms a decision':<26}" + "".join(f"{s.decision_ms.mean:>12.4f}" for s in sides)
    for gate in contest.gates:
        figures = f"{gate.baseline:>12,}{gate.candidate:>12,}"
        name = f"{gate.figure.replace('_', ' ')}, when flown"
        yield f"{name:<26}{figures}  {'passed' if gate.passed else 'FAILED'}"
    if not contest.gates:
        yield "No gameplay gates were flown: those need the attached game's command."


def _verdict(result: Comparison) -> str:
    scope = f"{result.decisions:,} decisions (frames {result.from_frame} to {result.to_frame})"
    if result.identical:
        return f"No change in {scope}."
    return (
        f"Of {scope}, {result.changed_actions:,} changed in action,"
        f" {result.changed_validation:,} in validation,"
        f" {result.changed_navigation:,} in navigation."
    )


def _detail_lines(result: Comparison) -> Iterator[str]:
    yield f"{'Work':<30}{'reference':>14}{'optimised':>14}"
    for name, count in result.reference.work.items():
        yield f"{name:<30}{count:>14,}{result.optimized.work[name]:>14,}"
    yield ""
    yield f"Reused: {', '.join(result.optimized.config.reused_parts) or 'nothing'}"
    yield f"Warm-up: {result.warm_up_frames:,} frames"
    for name, digest in msgspec.structs.asdict(result.fingerprints).items():
        yield f"Fingerprint of the {name}: {digest}"


def _plot(result: Comparison) -> bytes:
    from matplotlib.figure import Figure  # slow to import

    figure = Figure(figsize=(9, 6), layout="constrained")
    course, spread = figure.subplots(2)
    figure.suptitle(_verdict(result), fontsize=11)
    width = -(-result.decisions // _PLOTTED_MEANS)
    starts = np.arange(0, result.decisions, width)
    for name, measures in result.measures.items():
        times_ms, colour = measures["decide_ns"] / 1e6, _COLOURS[name]
        means = np.add.reduceat(times_ms, starts) / np.diff(starts, append=result.decisions)
        label = f"{name.replace('z', 's')}, mean {times_ms.mean():.4f} ms"
        course.plot(measures["frame"][starts], means, color=colour, linewidth=1, label=label)
        shares = np.linspace(0, 100, 1001)
        spread.plot(np.percentile(times_ms, shares), shares, color=colour)
    if result.first_change:
        course.axvline(result.first_change.frame, color="#b00020", ls="--", label="first change")
    averaged = f", mean of {width} frames" if width > 1 else ""
    course.set(xlabel="Frame", ylabel=f"CPU ms{averaged}", ylim=(0, None))
    course.legend(frameon=False)
    spread.set(xlabel="CPU ms a decision", ylabel="Decisions at most this slow (%)")
    if result.speedup:
        spread.set_xscale("log")
    for axes in (course, spread):
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    png = BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
