"""Reads about models. Nothing here loads torch."""
