"""Imports files into a project. Start at `pipeline.import_files`."""
