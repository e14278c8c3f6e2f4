"""The exact search, over the kernels."""
