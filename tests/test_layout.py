"""Imports point one way, as ARCHITECTURE.md describes."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

FORBIDDEN = {
    "protos/stg_api": {"stg_engine", "stg_daemon", "stg_client", "grpc", "trio"},
    "engine/stg_engine": {"stg_daemon", "stg_client", "grpc", "trio", "asyncio"},
    "stg_daemon": {"stg_client"},
    "clients/python/stg_client": {"stg_engine", "stg_daemon"},
}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def importers(folder, packages):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    return {path.name for path in paths if packages & set(imported_packages(path))}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_package_imports_only_those_below_it(folder):
    assert importers(folder, FORBIDDEN[folder]) == set()


def test_asyncio_stays_at_the_daemons_edge():
    assert importers("stg_daemon", {"asyncio", "uvloop"}) == {"_bridge.py", "_servicer.py"}
