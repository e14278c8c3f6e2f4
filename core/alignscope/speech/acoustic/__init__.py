"""Acoustic models, their vocabularies and their emissions."""
