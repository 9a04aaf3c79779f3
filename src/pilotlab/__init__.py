"""Train, plan and inspect machine pilots in deterministic worlds.

`race`, `shmup` and `film` are the worlds. The calls here take a recording of any of them.
"""

from pilotlab.core.face import attach

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = attach(__name__, __file__)
