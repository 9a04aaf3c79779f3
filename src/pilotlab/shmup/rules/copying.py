"""A quick copy of a table, so that an observation shares nothing with its game."""

from typing import Any

import numpy as np


def copy_table(structs: Any) -> Any:
    """As bytes: NumPy copies structs field by field, many times slower."""
    return np.frombuffer(bytearray(structs.tobytes()), structs.dtype)
