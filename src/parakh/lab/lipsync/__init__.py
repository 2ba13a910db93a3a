"""Measuring lip sync, and its fusion with the voice, on origins left out of training."""
