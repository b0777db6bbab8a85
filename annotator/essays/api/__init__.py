"""The API of feedback and of the ideal explanation."""
