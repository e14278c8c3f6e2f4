"""A small English model that ships in the package and runs on NumPy. docs/model.md is its card."""
