"""Projects and all that they keep: uploads, data versions, jobs, runs and shortlists."""
