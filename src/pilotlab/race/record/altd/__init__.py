"""The replays that a public tool records of the game AI Learns To Drive."""
