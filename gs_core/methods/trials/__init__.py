"""From trial records to one value a line."""
