"""BulletML 0.21: a parser, a compiler, and an interpreter that other kernels can embed."""
