"""Marker quality control, imputation and relationships."""
