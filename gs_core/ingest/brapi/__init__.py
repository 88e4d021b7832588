"""Trials, pedigrees and genotypes from a BrAPI v2 server, and lists sent back to it."""
