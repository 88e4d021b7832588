"""Picking plants within families, by learning the breeder's own decisions."""
