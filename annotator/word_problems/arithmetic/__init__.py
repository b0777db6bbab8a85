"""The `expression` type of answer field: the numbers of a text, and exact arithmetic on them."""
