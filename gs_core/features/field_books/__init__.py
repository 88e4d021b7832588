"""The files that take a planned trial to the field: books, the Field Book app's files, maps and labels."""
