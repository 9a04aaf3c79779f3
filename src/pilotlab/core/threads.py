"""How many threads heavy work takes."""

import numba


def thread_count(wanted: int | None) -> int:
    """By default, every core that this process may use."""
    return wanted or int(numba.config.NUMBA_DEFAULT_NUM_THREADS)
