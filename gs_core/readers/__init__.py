"""Files to the types of `gs_core.data`."""
