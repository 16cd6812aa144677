"""Logs runs to MLflow."""
