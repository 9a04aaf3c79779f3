"""Errors, pictures and video."""
