"""Kernel logistic regression, and the searches over features and samples that build on it."""
