"""Choosing what drives the heats on this machine."""

from collections.abc import Sequence
from typing import Literal

from pilotlab.kernel.cuda import require_gpu
from pilotlab.race.sim.state import Model
from pilotlab.race.train.rollout import CpuRollouts, Rollouts

Device = Literal["cpu", "cuda"]


def local_rollouts(models: Sequence[Model], device: Device, threads: int) -> Rollouts:
    if device == "cpu":
        return CpuRollouts(models, threads)
    require_gpu()
    from pilotlab.race.train.gpu import GpuRollouts  # only importable with the extra

    return GpuRollouts(models)
