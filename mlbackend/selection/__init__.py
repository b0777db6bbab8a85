"""What to mark next, which model to keep and when to stop. It knows nothing of Django."""
