"""brat standoff: a .txt and an .ann for each context. Statements are events, and links are relations."""
