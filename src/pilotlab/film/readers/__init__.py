"""The files that a scene refers to."""
