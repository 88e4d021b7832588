"""Any table: its cells, header, numbers and dates, and what its columns are for."""
