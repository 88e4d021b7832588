"""What a user can launch: a frozen spec in, tables and a summary out."""
