"""Call a kernel many times with the same large arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def bind(kernel: Any, *fixed: Any, rest: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """The kernel with its first arguments given. `rest` is an example of the others.

    An ordinary call works out every argument's type anew, which for a model of many arrays takes
    longer than a tick. Here nothing is checked, so an array in `rest` must keep its type.
    """
    return partial(kernel.compile(tuple(map(numba.typeof, (*fixed, *rest)))), *fixed)
