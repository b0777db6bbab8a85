"""Learners that find a problem's irrelevant parts and propose its expression."""
