"""Level files, the generator and the running game."""
