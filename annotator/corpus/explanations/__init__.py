"""An ideal explanation as a graph of concepts, and how the explanations in essays measure up to it."""
