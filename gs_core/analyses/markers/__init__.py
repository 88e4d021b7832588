"""Haplotype blocks and their bearing on traits."""
