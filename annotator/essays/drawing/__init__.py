"""Drawing the graph of an ideal explanation."""
