"""From logs to a car's file, in one call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tomlkit

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.documents import convert
from pilotlab.files.inputs import note_inputs
from pilotlab.files.reading import as_text
from pilotlab.files.writing import output_files, replacing, write_bytes
from pilotlab.race.identify.fit import Estimate, Fit
from pilotlab.race.identify.picture import HeldOut, fit_figure
from pilotlab.race.identify.predict import Calibration, Predictor
from pilotlab.race.identify.ranges import training_ranges
from pilotlab.race.identify.unknowns import Unknown, calibration, fitted_car
from pilotlab.race.identify.windows import LONGEST_DELAY, split_windows
from pilotlab.race.logs.bag_files import refuse_bag
from pilotlab.race.logs.importing import ImportedLog
from pilotlab.race.record.logs import CarLog, own_car
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.sim.car import Car, load_car
from pilotlab.race.track.picture import notebook_png

Logged = RaceRecording | ImportedLog | StrPath

_DIGITS = 4
_POOR_LENGTHS = 0.5  # of the car: a larger error after a second is no fit to rely on
_ADVICE = {
    "speed_scale": "The car drives at {:.3f} times the speed that it is told. Correct its motor"
    " controller's scale before it gets a trained driver.",
    "steering_scale": "The wheels turn {:.3f} times as far as they are told. Correct the servo's"
    " scale before the car gets a trained driver.",
    "steering_offset_rad": "The wheels point {:+.4f} rad to the left when told to go straight."
    " Correct the servo's trim before the car gets a trained driver.",
    "pose_offset_m": "The body's centre seems to lie {:+.3f} m ahead of where the log has it. Add"
    " that to the pose's offset when you import.",
    "heading_offset_rad": "The car's heading seems to be {:+.4f} rad from the logged one. Check"
    " how its lidar is mounted.",
}


@dataclass(frozen=True, repr=False)
class Identification:
    """A fitted `car`, and how well it predicts driving that took no part in the fit.

    The errors are mean distances after one second, with the base car and with `car` just as it is.
    `estimates` has each fitted value with its range, and `undetermined` says which of them the
    logs could not settle, and why. `calibration` holds faults of the car's set-up, if any,
    which `car` cannot hold; `error_calibrated_m` is what remains once they are corrected.
    """

    car: Car
    error_before_m: float
    error_after_m: float
    error_calibrated_m: float
    fitted_s: float
    held_out_s: float
    estimates: dict[str, Estimate]
    undetermined: dict[str, str]
    calibration: dict[str, float]
    notes: list[str]
    out: str | None
    plot: str | None
    _held_out: HeldOut = field(compare=False)

    def as_dict(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in self.__dataclass_fields__ if key[0] != "_"}
        return fields | {"estimates": {key: e._asdict() for key, e in self.estimates.items()}}

    def __repr__(self) -> str:
        errors = f"{self.error_before_m:.3f} m to {self.error_after_m:.3f} m"
        return f"<Identification of {self.car.name!r}: one-second error from {errors}>"

    def _repr_png_(self) -> bytes:
        return notebook_png(fit_figure(self._held_out, self.car.name))


def identify_car(
    recordings: Logged | Sequence[Logged],
    *,
    car: Car | StrPath | None = None,
    out: StrPath | None = None,
    force: bool = False,
) -> Identification:
    """Fit a car's grip, tyres, delay, lag, speed loop and limits to one or more of its logs.

    The fit begins from `car`, by default the `f1tenth`, which also gives what no log can: the size,
    the mass and the lidar. The fitted car's `variation` is the fit's uncertainty, from which
    training draws. `out` saves the car as a `.toml` file, and the plot beside it as a `.png`.
    """
    path = None if out is None else Path(out)
    if path and path.suffix.lower() != ".toml":
        raise InputError("a car's file name must end in .toml", path)
    plot = path.with_suffix(".png") if path else None
    with output_files(path, plot, force=force):
        is_one = isinstance(recordings, RaceRecording | ImportedLog | str | PathLike)
        logs = [_opened(each) for each in ([recordings] if is_one else recordings)]  # type: ignore[union-attr]
        if not logs:
            raise InputError("needs at least one recording", place="recordings")
        base = load_car(car or own_car(logs[0].log) or "f1tenth")
        result = _identify(logs, base, path, plot)
        if path and plot:
            with replacing(plot) as scratch:
                fit_figure(result._held_out, result.car.name).savefig(scratch, dpi=110)
                write_bytes(path, _car_file(result).encode())
    return result


def _opened(source: object) -> RaceRecording:
    """Without its scans, which would fill the memory if there were many logs."""
    source = source.recording if isinstance(source, ImportedLog) else source
    if isinstance(source, RaceRecording):
        note_inputs(source.name)
    elif isinstance(source, str | PathLike):
        refuse_bag(source)
        source = open_race(source)
    else:
        cause = f"must be recordings or their paths, not a {type(source).__name__}"
        raise InputError(cause, place="recordings")
    log = source.log
    bare = msgspec.structs.replace(log, scans=(), speeds=()) if isinstance(log, CarLog) else log
    return RaceRecording(source.name, source.container, bare)


def _identify(
    logs: list[RaceRecording], base: Car, path: Path | None, plot: Path | None
) -> Identification:
    fitted, held_out = split_windows(logs, base.length_m)
    fit = Fit(base, fitted)
    found = {name: _rounded(estimate) for name, estimate in fit.solve().items()}
    values = {name: estimate.value for name, estimate in found.items()}
    hardest_mps2 = float(np.percentile(fitted.pull_mps2, 98))
    name = as_text(path.stem if path else f"{base.name}-fitted")[:200]
    ranges = training_ranges(found, hardest_mps2)
    car = msgspec.structs.replace(fitted_car(base, values), name=name, variation=ranges)
    car = convert(msgspec.to_builtins(car), Car)
    setup = calibration(values)
    faults = {k: v for k, v in setup._asdict().items() if v != Calibration._field_defaults[k]}
    # Where the poses are measured is the log's affair, so both cars are given that.
    of_log = Calibration(
        pose_offset_m=setup.pose_offset_m, heading_offset_rad=setup.heading_offset_rad
    )
    judge = Predictor(held_out)
    before, after, calibrated = (
        judge.predict(body, min(body.command_delay_ticks, LONGEST_DELAY), given)[0]
        for body, given in ((base, of_log), (car, of_log), (car, setup))
    )
    before_m, after_m, calibrated_m = (
        float(abs(points - held_out.points)[:, -1].mean()) for points in (before, after, calibrated)
    )
    notes = [_ADVICE[key].format(value) for key, value in faults.items()]
    predicted = {"before": before, "after": after}
    if setup != of_log:
        predicted["set-up corrected"] = calibrated
        notes.append(
            f"The file cannot hold a fault of the set-up. With that corrected on the car, the error"
            f" would be {calibrated_m:.3f} m."
        )
    for length_m in {log.log.car_length_m or base.length_m for log in logs} - {base.length_m}:
        notes.append(
            f"A log is of a car {length_m:g} m long, but the fit began from one of"
            f" {base.length_m:g} m. Give the same `car=` as for the import."
        )
    if calibrated_m > before_m:
        notes.append("The base car predicts the held-out driving no worse, so keep it.")
    if calibrated_m > _POOR_LENGTHS * base.length_m:
        notes.append(
            "The fit is poor. Check that the commands are those that the car obeyed, that the poses"
            " are good, and that `car=` has its size."
        )
    own = [each for each in fit.unknowns if each.name not in Calibration._fields]
    return Identification(
        car=car,
        error_before_m=before_m,
        error_after_m=after_m,
        error_calibrated_m=calibrated_m,
        fitted_s=round(fitted.seconds, 1),
        held_out_s=round(held_out.seconds, 1),
        estimates={each.name: found[each.name] for each in own},
        undetermined=dict(_undetermined(own, found, hardest_mps2)),
        calibration=faults,
        notes=notes,
        out=str(path) if path else None,
        plot=str(plot) if plot else None,
        _held_out=HeldOut(held_out, predicted),
    )


def _rounded(estimate: Estimate) -> Estimate:
    value, low, high = (float(f"{round(x, 6):.{_DIGITS}g}") for x in estimate[:3])
    return Estimate(value, low, high, estimate.determined)


def _undetermined(
    unknowns: Sequence[Unknown], found: Mapping[str, Estimate], hardest_mps2: float
) -> Iterator[tuple[str, str]]:
    for each in unknowns:
        if not found[each.name].determined:
            why = each.unreached or "it changes this driving too little, or only as others do"
            used = f"; it used up to {hardest_mps2:.1f} m/s2" if each.name == "grip_mps2" else ""
            yield each.name, why + used


def _car_file(result: Identification) -> str:
    remarks = [
        "Fitted by `pilotlab race identify`. On held-out driving, the error after a second went",
        f"from {result.error_before_m:.3f} m to {result.error_after_m:.3f} m.",
        *(f"Not determined: {name}; {why}." for name, why in result.undetermined.items()),
        *(_ADVICE[key].format(value) for key, value in result.calibration.items()),
    ]
    table = msgspec.json.decode(msgspec.json.encode(result.car))
    return "".join(f"# {line}\n" for line in remarks) + tomlkit.dumps(table)
