"""Steps that put samples and features on a common scale."""
