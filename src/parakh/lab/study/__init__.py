"""Which descriptors tell synthetic speech from real, found without any classifier."""
