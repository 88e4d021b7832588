"""Fills the gaps between marker panels from linkage, and phases heterozygous lines."""
