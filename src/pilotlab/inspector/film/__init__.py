"""The inspector's view of a film recording."""
