"""The track model and its file formats."""
