"""Film recordings: write, open, verify and export."""
