"""Bounded reads, validated documents and tables, and writes that lose nothing."""

import os

StrPath = str | os.PathLike[str]
