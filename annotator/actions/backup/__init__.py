"""Backups, project archives and deleting. docs/keeping.md describes the archive format."""
