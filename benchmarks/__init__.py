"""Timings of every interface: `python -m benchmarks --help`."""
