"""Evolve, drive and record race cars."""

from pilotlab.core.face import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
