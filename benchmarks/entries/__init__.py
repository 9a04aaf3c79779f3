"""Everything that users call, timed on a small and a large input beside an earlier release."""
