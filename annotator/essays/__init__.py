"""Essay feedback: an ideal explanation as a graph of concepts, and how each essay compares with it."""
