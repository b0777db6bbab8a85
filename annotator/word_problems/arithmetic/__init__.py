"""The numbers of a text, and exact arithmetic on them."""
