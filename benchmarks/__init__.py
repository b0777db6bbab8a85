"""Timings on real data. docs/figures.md has the results."""
