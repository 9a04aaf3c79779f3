"""What a real car logs beside its poses. Each kind keeps its own times."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from pilotlab.race.record.samples import Count, LogStruct, Number

MAX_BEAMS = 65_536  # in one scan

# The codes of a beam that is no distance, as in ROS's REP 117.
_INVALID, _TOO_CLOSE, _NO_ECHO = 0, 0xFFFE, 0xFFFF
_MILLIMETRE = 0.001


class Break(LogStruct, frozen=True):
    """The poses do not continue from the frame before `frame`."""

    kind: Literal["gap", "jump"]
    frame: Count
    size: Number  # a gap's seconds, or a jump's metres


class Speed(LogStruct, frozen=True):
    """The motion of the body's centre, in the body's own directions."""

    time_s: Number
    forward_mps: Number
    left_mps: Number
    yaw_rate_radps: Number


class Command(LogStruct, frozen=True):
    """What the car was told, which holds until the next command."""

    time_s: Number
    steering_rad: Number
    speed_mps: Number


class Scan(LogStruct, frozen=True):
    """One sweep of a lidar. Its angles are anticlockwise from the car's straight ahead."""

    time_s: Number
    angle_min_rad: Number  # of the first beam
    angle_step_rad: Number
    range_min_m: Number
    range_max_m: Number
    unit_m: Annotated[float, Meta(gt=0, le=1)]
    ranges: Annotated[bytes, Meta(max_length=2 * MAX_BEAMS)]  # in units, as little-endian uint16
    nearest_m: Number | None = None  # the nearest echo, if there is one

    def angles_rad(self) -> NDArray[np.float64]:
        return self.angle_min_rad + self.angle_step_rad * np.arange(len(self.ranges) // 2.0)

    def ranges_m(self) -> NDArray[np.float32]:
        """NaN is an invalid beam, `-inf` one that is too close, and `inf` one without an echo."""
        codes = np.frombuffer(self.ranges, "<u2")
        ranges: NDArray[np.float32] = (codes * self.unit_m).astype(np.float32)
        for code, value in ((_INVALID, np.nan), (_TOO_CLOSE, -np.inf), (_NO_ECHO, np.inf)):
            ranges[codes == code] = value
        return ranges


def pack_ranges(
    ranges: NDArray[np.float32], least_m: float, most_m: float
) -> tuple[float, bytes, float | None]:
    """A scan's `unit_m`, `ranges` and `nearest_m`. The unit is a millimetre out to 65 m."""
    echoes = (ranges >= max(least_m, _MILLIMETRE)) & (ranges <= most_m)
    found = ranges[echoes]
    farthest = float(found.max(initial=0))
    unit_m = _MILLIMETRE * (1 + int(farthest / _MILLIMETRE / (_TOO_CLOSE - 1)))
    codes = np.full(len(ranges), _INVALID, "<u2")
    codes[echoes] = steps = np.maximum(np.rint(found / unit_m), 1)
    codes[ranges > most_m] = _NO_ECHO
    codes[ranges == -np.inf] = _TOO_CLOSE
    return unit_m, codes.tobytes(), round(float(steps.min()) * unit_m, 3) if farthest else None
