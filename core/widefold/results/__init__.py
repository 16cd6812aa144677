"""What a run found, in memory and as files."""
