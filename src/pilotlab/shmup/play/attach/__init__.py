"""Fly a game that is not ours, over a lock-step protocol of JSON messages."""
