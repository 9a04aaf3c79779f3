"""The suggested route and the racing line, each certified to keep clear of a track's walls."""
