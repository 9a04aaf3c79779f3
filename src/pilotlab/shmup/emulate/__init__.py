"""Fly a game in an emulator, by reading its memory."""
