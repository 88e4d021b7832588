"""The parts of the Markers page."""
