"""What generated levels are made of. `heat` runs from 0, the easiest, to 1."""
