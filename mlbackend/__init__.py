"""The learning app: trains models on submitted work, and writes their suggestions."""
