"""The commands: each parses, calls the Python API and prints."""
