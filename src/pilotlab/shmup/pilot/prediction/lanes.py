"""Box gaps in 32 bits, written so that a loop over many boxes vectorises."""

import numpy as np

from pilotlab.kernel.jit import step
from pilotlab.shmup.rules.fixed import wrap

LANES = 8  # lists are padded to a multiple, which spares each loop a slow remainder
FAR = 2**30  # the left edge of a box that is not there
NO_GAP = 2**31 - 1

Probe = tuple[int, int, int, int]  # left, top, right, bottom


@step
def padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


@step
def unsigned(place: int) -> int:
    """For an index: a signed one might count from the end."""
    return np.uint64(place)  # type: ignore[return-value]


@step
def gap_to(left: int, top: int, width: int, height: int, probe: Probe) -> int:
    across = max(wrap(left - probe[2]), wrap(wrap(probe[0] - left) - width))
    return max(across, max(wrap(top - probe[3]), wrap(wrap(probe[1] - top) - height)))
