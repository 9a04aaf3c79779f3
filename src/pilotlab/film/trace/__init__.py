"""The compiled tracer. It works on plain tables, and knows no scene file."""
