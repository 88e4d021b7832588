"""Models that are a kernel over lines, solved by REML."""
