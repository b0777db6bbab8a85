"""Methods that can be fitted to marked text. They know nothing of Django."""
