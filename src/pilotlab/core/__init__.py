"""What every world shares: compilation, exact maths, random streams, errors and files."""
