"""Reads that turn rows into corpus values."""
