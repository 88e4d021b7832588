"""Labelled types, joined by ID and never by position."""
