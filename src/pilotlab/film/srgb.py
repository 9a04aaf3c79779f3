"""Between displayed colours, from 0 to 255, and linear light, from 0 to 1 (IEC 61966-2-1)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_shares = np.arange(256) / 255
LINEAR = np.where(_shares <= 0.04045, _shares / 12.92, ((_shares + 0.055) / 1.055) ** 2.4)
_STEPS = 2**16 - 1  # 20 to the darkest byte
_BYTES = np.searchsorted((LINEAR[1:] + LINEAR[:-1]) / 2, np.linspace(0, 1, _STEPS + 1)).astype("u1")


def displayed(linear: ArrayLike) -> NDArray[np.uint8]:
    """The byte whose light is nearest."""
    return np.asarray(_BYTES[np.rint(_STEPS * np.clip(linear, 0.0, 1.0)).astype(np.uint16)])
