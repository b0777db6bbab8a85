"""Scoring models, and telling real differences from chance. It knows nothing of Django."""
