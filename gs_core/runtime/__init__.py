"""The worker that runs queued jobs, and the demos that it starts with."""
