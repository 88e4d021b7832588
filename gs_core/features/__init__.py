"""One folder for each thing that a user does. `registry.py` lists them."""
