"""The panels under the pictures."""
