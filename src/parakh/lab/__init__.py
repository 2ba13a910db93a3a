"""Manifests, metrics, evaluation and the descriptor study."""
