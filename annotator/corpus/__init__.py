"""Values and algorithms about annotated text, free of Django and torch."""
