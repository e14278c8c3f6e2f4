"""Samples from audio and video files, and their spectrum."""
