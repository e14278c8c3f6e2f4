"""Topologies and solvers: arrays in, arrays out, nothing of audio, text or files."""
