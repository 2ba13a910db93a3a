"""Training the embedding of mouth motion and sound."""
