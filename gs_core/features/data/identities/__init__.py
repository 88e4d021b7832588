"""What stays the same from one version of a project's data to the next: its plots, trials, lines and traits."""
