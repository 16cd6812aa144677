"""Planning, fitting, validating and permuting."""
