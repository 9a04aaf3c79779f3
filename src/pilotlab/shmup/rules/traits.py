"""What an outside game may have, and ours has not. Units are those of an observation."""

MAX_BARRELS = 8
