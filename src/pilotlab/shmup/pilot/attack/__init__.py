"""Attack in an outside game: what to shoot, from where, and when to hold fire."""
