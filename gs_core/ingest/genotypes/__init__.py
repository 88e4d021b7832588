"""Marker calls, maps, genes and omics."""
