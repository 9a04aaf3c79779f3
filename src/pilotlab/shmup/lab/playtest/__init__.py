"""Whether bullet patterns can be survived, by whom, and how narrowly."""
