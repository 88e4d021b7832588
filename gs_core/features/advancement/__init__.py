"""Advancement meetings: their decisions, minutes and entry lists, and how the decisions turned out."""
