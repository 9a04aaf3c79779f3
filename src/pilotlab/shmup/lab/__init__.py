"""Tools built on recordings and games: compare, profile, playtest."""
