"""What the planner learns of an outside game, and how it fits itself to that."""
