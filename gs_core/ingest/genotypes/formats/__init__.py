"""Genotype formats that name their alleles, one module to a family."""
