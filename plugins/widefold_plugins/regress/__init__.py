"""Predictors of a number, or of the time to an event."""
