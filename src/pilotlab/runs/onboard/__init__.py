"""A race recording as a film scene. It is here because neither world imports the other."""
