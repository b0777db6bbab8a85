"""The pages of feedback and of the ideal explanation."""
