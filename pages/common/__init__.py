"""The widgets and readings that several pages use."""
