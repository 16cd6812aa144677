"""The matrix, its storage and what its values are."""
