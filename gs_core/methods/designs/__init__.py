"""Designs for trials: which entry goes in which plot, and which lines go to which sites."""
