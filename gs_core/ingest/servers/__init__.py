"""Requests to other computers, and the record of their replies."""
