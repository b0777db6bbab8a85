import shutil

import pytest

from tests.helpers import DEMO


@pytest.fixture
def demo_folder(tmp_path, monkeypatch):
    """The working folder, with a copy of the demo's texts."""
    for file in DEMO.glob("*.txt"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
