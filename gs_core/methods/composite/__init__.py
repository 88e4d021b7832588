"""Models that wrap models."""
