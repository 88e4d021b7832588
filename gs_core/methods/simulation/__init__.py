"""Populations with known truth."""
