"""Installs a toy package, as a researcher's own would be, for the tests that extend the product from outside."""

import os


def install_package(folder, monkeypatch, source, entry_points):
    """`source` becomes the module `toy`. Processes started afterwards find it, and its entry points."""
    (folder / "toy-1.dist-info").mkdir(parents=True)
    (folder / "toy.py").write_text(source)
    (folder / "toy-1.dist-info" / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (folder / "toy-1.dist-info" / "entry_points.txt").write_text(entry_points)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
