"""Pedigrees, relationship matrices and aliases."""
