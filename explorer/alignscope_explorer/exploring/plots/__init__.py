"""The three pictures."""
