"""What is known of the samples besides their measurements."""
