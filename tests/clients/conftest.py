import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def program():
    """Finds a program, or skips."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name}")


@pytest.fixture(scope="session")
def built():
    """Finds a file that `make clients` builds, or skips."""

    def find(path):
        if not (ROOT / path).exists():
            pytest.skip(f"needs {path}, which `make clients` builds with Node.js and Go")
        return ROOT / path

    return find


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STG_")]:
        monkeypatch.delenv(name)
