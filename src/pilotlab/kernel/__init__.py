"""How compiled code is made, and the arithmetic that gives the same bits everywhere."""
