"""Models of lines across environments."""
