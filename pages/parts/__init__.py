"""Widgets that pages share, and the larger sections of pages."""
