"""The black box of a race."""
