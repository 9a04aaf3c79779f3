"""Pilots. They know only what they observe, so nothing here imports a world."""
