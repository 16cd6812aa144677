"""What a workflow says, checked before any data is read."""
