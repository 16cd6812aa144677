"""Sorting, sweeping and projecting for a stack of label vectors."""
