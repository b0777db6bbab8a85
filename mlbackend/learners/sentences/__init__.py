"""Telling which sentences of a paper are worth marking."""
