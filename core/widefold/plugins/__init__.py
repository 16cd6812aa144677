"""Finding the installed plugins, and calling their hooks."""
