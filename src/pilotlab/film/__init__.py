"""A renderer for light that bends: scenes as films, and simulated volumes as schlieren pictures.

The classes from `Scene` and `Camera` to `Mesh` are the tables of a scene file.
"""

from pilotlab.core.face import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
