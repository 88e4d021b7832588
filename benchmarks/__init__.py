"""Speed, memory and long accuracy runs. Run one with `python -m benchmarks.NAME`."""
