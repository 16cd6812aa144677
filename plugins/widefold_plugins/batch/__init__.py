"""Steps that remove differences between batches, without seeing the response."""
