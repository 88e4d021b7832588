"""Users' files, read into the domain's types."""
