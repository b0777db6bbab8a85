"""Background work. The Job table is the truth, and a Celery message carries only an id."""
