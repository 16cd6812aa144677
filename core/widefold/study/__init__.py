"""From the user's files to one audited matrix with its annotations."""
