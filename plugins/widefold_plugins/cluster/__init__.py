"""Clusterings of features."""
