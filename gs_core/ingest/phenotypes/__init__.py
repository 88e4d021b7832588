"""Records of lines, plots and plants, and the seasons that they come from."""
