"""The loop that joins a game and a pilot, and its black box."""
