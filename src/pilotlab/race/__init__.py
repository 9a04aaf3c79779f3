"""Evolve, drive and record race cars."""
