"""Benchmarks of marginensemble against its peers: ``python -m benchmarks --help``."""
