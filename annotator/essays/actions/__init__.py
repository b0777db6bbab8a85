"""The writes behind feedback and the ideal explanation."""
