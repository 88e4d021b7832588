"""The steps of the Crosses page."""
