"""Database reads, for pages, the API and actions. Nothing here writes."""
