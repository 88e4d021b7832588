"""The parts of the Shortlists page."""
