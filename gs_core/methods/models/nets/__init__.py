"""Neural networks. Importing a module here imports torch."""
