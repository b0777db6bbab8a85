"""Maths word problems: the `expression` field type, the formats of their datasets, and the learners that solve them."""
