"""Genomic prediction: rank the genotyped lines, and measure how far the ranking can be trusted."""
