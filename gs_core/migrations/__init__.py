"""Converts what an earlier release stored. Nothing outside this folder knows the earlier formats."""
