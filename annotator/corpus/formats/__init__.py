"""The file formats. `reading` and `writing` are the ways in and out; docs/formats.md describes each format."""
