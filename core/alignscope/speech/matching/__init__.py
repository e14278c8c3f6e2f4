"""Which parts of a text were spoken, and roughly where: what the exact search is told beforehand."""
