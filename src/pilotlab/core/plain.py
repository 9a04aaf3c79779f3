"""NumPy's numbers and arrays as Python's own, which schemas and Gymnasium insist on."""

from typing import Any

import msgspec

from pilotlab.core.errors import InputError


def as_plain(value: object) -> Any:
    """Structs become dicts too, so the result is ready to be validated."""
    return msgspec.to_builtins(value, enc_hook=_from_numpy)


def plain_seed(seed: Any) -> int | None:
    """A seed as Gymnasium takes it."""
    seed = seed.item() if getattr(seed, "ndim", None) == 0 else seed
    if seed is not None and not (isinstance(seed, int) and seed >= 0):
        raise InputError(f"must be a whole number from 0 up, not {seed!r:.60}", place="seed")
    return seed


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"a setting cannot be a {type(value).__name__}")
    return value.tolist()
