"""Where the observed bodies will be: the reference, and the reuse that gives the same answer."""
