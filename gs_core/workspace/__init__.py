"""Projects, stored data, runs and the job queue."""
