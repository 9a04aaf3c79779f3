"""A bullet's place or velocity, as a game in 16.16 fixed point takes it."""

from pilotlab.kernel.jit import step
from pilotlab.shmup.rules.fixed import ONE

FAR_PX = 8192  # places are cut off here, so that their differences fit 16.16


@step
def fixed(pixels: float) -> int:
    return round(ONE * (pixels if abs(pixels) < FAR_PX else FAR_PX if pixels > 0 else -FAR_PX))
