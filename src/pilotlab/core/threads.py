"""How many threads heavy work takes."""

import numba

from pilotlab.core.errors import InputError


def thread_count(wanted: int | None) -> int:
    """By default, every core that this process may use."""
    if wanted is not None and wanted < 1:
        raise InputError("must be at least 1", place="threads")
    return wanted or int(numba.config.NUMBA_DEFAULT_NUM_THREADS)
