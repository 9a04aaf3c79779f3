"""Train, plan and inspect machine pilots in deterministic worlds."""

__version__ = "0.2.0"
