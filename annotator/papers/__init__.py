"""Scientific papers: reading them, choosing contexts from them, and the map of what they say."""
