"""Plans for next season's trials."""
