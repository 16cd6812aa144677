"""Nested cross-validation and the permutation test, with equal work done once."""
