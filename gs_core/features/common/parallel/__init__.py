"""Tasks on several processes: this machine's, or those of a Dask cluster."""
