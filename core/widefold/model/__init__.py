"""The fitted pipeline, its file, and applying it to new samples."""
