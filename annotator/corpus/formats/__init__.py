"""The file formats. `registry` lists them, `reading` and `writing` use them, and docs/formats.md describes each."""
