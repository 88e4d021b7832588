"""The trials of several years and locations in one analysis, from each line's mean in each trial."""
