"""A renderer for light that bends: scenes as films, and simulated volumes as schlieren pictures.

The classes from `Scene` and `Camera` to `Mesh` are the tables of a scene file.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
