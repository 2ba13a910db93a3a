"""Lip sync: whether the lips in a video and its sound belong together."""
