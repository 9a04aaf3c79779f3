"""How a frame of the game looks."""
