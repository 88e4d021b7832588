"""A programme over its years and locations."""
