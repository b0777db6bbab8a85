"""The published evaluations of word-problem learners."""
