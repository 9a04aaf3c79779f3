"""Open, verify and export a recording of any world."""
