"""REML and BLUP solvers, on arrays."""
