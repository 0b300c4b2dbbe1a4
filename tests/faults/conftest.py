from contextlib import closing

import pytest

from faults.forking import FORMAT_2, Forks
from faults.lanes import save_old_files
from stg_engine import _format


@pytest.fixture(scope="session")
def forks():
    with closing(Forks()) as made:
        yield made


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A place for machines, with files of format 1. From here on, format 2 is the latest."""
    save_old_files(tmp_path)
    monkeypatch.setattr(_format, "MIGRATIONS", FORMAT_2)
    return tmp_path
