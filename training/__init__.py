"""The recipe for the built-in model. README.md says how to run it."""
