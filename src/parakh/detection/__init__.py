"""From windows of speech to a calibrated verdict."""
