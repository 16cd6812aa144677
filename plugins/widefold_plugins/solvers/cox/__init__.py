"""A Cox model for each feature."""
