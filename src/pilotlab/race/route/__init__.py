"""The suggested route: a geometric guide round a track, certified to keep clear of its walls."""
