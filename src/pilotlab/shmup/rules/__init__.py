"""Pure motion and collision, and what a pilot observes. Games and pilots both build on it."""
