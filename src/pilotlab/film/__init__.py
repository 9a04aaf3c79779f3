"""A renderer for curved rays."""
