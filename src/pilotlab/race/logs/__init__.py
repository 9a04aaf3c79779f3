"""A real car's log: its laps, and what can be learnt from it."""
