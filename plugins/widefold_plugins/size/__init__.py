"""Rules for how many of the ranked features to keep."""
