"""An autopilot for scrolling shooters."""

from pilotlab.core.face import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
