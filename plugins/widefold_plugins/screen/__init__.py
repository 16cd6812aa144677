"""Scores that rank features by their relation to the response."""
