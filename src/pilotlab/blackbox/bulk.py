"""Work through many messages at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Messages hold no cycles, yet the garbage collector would visit every number in them."""
    if not gc.isenabled():  # another thread may end its pause at any moment, so leave it alone
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
