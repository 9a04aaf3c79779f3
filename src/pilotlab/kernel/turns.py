"""Processes take turns at compiling a kernel. That only saves work, so any of them may give up."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

from numba.core import event

from pilotlab.core.errors import InputError
from pilotlab.files.writing import locking

WAITING = "pilotlab:wait"  # an event, like Numba's for compiling

_LOOK_EVERY_S = 0.5
_MOST_LOOKS = 240


def take_turn(entry: Path, turn: ExitStack) -> None:
    """Wait while a process of this machine works on `entry`, then hold it until `turn` ends."""
    holder = entry.with_suffix(".pid")
    with event.trigger_event(WAITING), suppress(OSError):
        for _ in range(_MOST_LOOKS):
            with suppress(InputError):
                turn.enter_context(locking(entry.with_suffix(".lock"), entry, _LOOK_EVERY_S))
                turn.callback(_withdraw, holder)
                holder.write_bytes(b"%d" % os.getpid())
                return
            if not _is_at_work(holder):
                return


def _withdraw(holder: Path) -> None:
    with suppress(OSError):
        holder.unlink()


def _is_at_work(holder: Path) -> bool:
    import psutil

    with suppress(ValueError, psutil.Error):
        status = psutil.Process(int(holder.read_bytes())).status()
        return status not in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    return False
