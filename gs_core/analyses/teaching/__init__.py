"""Small experiments and exercises on simulated lines, whose true values are known."""
