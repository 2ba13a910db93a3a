"""Networks that take 16 kHz waveforms, so that each front end is part of its exported graph."""
