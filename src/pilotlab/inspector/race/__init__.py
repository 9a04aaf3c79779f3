"""What the inspector shows of a race."""
