"""The three steps of the Families page."""
