"""Train, plan and inspect machine pilots in deterministic worlds.

`race`, `shmup` and `film` are the worlds. The calls here take a recording of any of them.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
