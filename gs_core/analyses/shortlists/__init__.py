"""Shortlists: finished runs and rules in, a list with its reasons and its methods out."""
