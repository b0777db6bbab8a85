"""The writes that add papers and their contexts."""
